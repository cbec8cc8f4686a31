// A release from its changesets to a user's machine. The tests build on each other.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Env, removeSandboxes, REPOSITORY, type Sandbox } from "../support/sandbox.js";
import { startRegistry, stopServers } from "../support/servers.js";
import { borrowSdk, toolchainSandbox, writeProgram } from "../support/toolchains.js";
import { useMirror } from "../terraform/conversion.js";
import { copyRepository } from "./checkout.js";
import { scriptOfGuide } from "./guide.js";

const LONG_MS = 900_000;
let box: Sandbox;
let repository: string;
let installed: string;
let npmrc: string;

/** Other publishers' packages come from the cache. For anything else, the way out leads to a closed port. */
const NPM: Env = {
  npm_config_offline: "false",
  npm_config_prefer_offline: "true",
  npm_config_https_proxy: "http://127.0.0.1:1",
  npm_config_noproxy: "127.0.0.1",
  npm_config_fetch_retries: "0",
};

async function shell(folder: string, command: string): Promise<string> {
  return (await box.ok(["-c", `cd "$0" && ${command}`, folder], { tool: "/bin/sh", env: NPM })).stdout;
}

/** Gives what it has published, in order. */
async function release(): Promise<string[]> {
  const output = await shell(
    repository,
    "node_modules/.bin/changeset version && node_modules/.bin/tsx tools/publish.ts",
  );
  return [...output.matchAll(/^Published (\S+)/gm)].map(([, name]) => name!);
}

const manifestIn = (folder: string) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const versionOf = (name: string) => manifestIn(join(installed, "node_modules/@purlin", name)).version;

beforeAll(async () => {
  box = toolchainSandbox();
  const host = await startRegistry();
  npmrc = `@purlin:registry=http://${host}/\n//${host}/:_authToken=none\n`;
  box.write("../.npmrc", npmrc);
  repository = join(box.root, "repository");
  installed = join(box.root, "installed");
  mkdirSync(installed);
  writeFileSync(join(installed, "package.json"), "{}");
  box.tool = join(installed, "node_modules/.bin/purlin");

  // Not the bundles, which other tests are running.
  execFileSync("npm", ["run", "nx", "--", "run-many", "-t", "types"], { cwd: REPOSITORY });
  copyRepository(repository);
  symlinkSync(join(REPOSITORY, "node_modules"), join(repository, "node_modules"));
  for (const name of readdirSync(join(repository, "packages")))
    for (const built of ["dist", "types", "LICENSE"].map((each) => join("packages", name, each)))
      cpSync(join(REPOSITORY, built), join(repository, built), { recursive: true });
}, LONG_MS);

afterAll(async () => {
  await stopServers();
  removeSandboxes();
});

test(
  "every package is published after those that it depends on",
  async () => {
    const published = (await release()).map((each) => each.replace(/@[^@]+$/, ""));
    const manifests = readdirSync(join(repository, "packages"))
      .map((name) => manifestIn(join(repository, "packages", name)))
      .filter((manifest) => !manifest.private);
    expect(published.toSorted()).toEqual(manifests.map(({ name }) => name).sort());
    for (const { name, dependencies = {} } of manifests) {
      const later = published.slice(published.indexOf(name));
      expect(Object.keys(dependencies).filter((each) => later.includes(each))).toEqual([]);
    }
  },
  LONG_MS,
);

test(
  "the CLI alone deploys TypeScript, and says how to add a cloud's SDK",
  async () => {
    await shell(installed, "npm install @purlin/cli");
    const present = (name: string) => existsSync(join(installed, "node_modules", name));
    const apart = ["language-python", "language-go", "language-pcl", "codegen-nodejs", "converter-terraform", "server"];
    expect(
      [...apart.map((name) => `@purlin/${name}`), "@aws-sdk", "@azure", "@google-cloud", "@pulumi"].filter(present),
    ).toEqual([]);

    box.write("Pulumi.yaml", `name: p\nruntime: ${borrowSdk(box, "typescript")}\n`);
    writeProgram(box, "typescript");
    await box.ok("stack init dev");
    expect(await box.up()).not.toEqual([]);
    await box.ok("destroy --yes");

    const bucket = { PULUMI_BACKEND_URL: "s3://state?endpoint=http://127.0.0.1:1" };
    expect(await box.fails("stack ls", { env: bucket })).toMatch(
      new RegExp(`Run \`npm install "@aws-sdk/client-s3@\\^3[\\d.]+"\` in ${installed}\\.`),
    );
  },
  LONG_MS,
);

test(
  "the Python host is added with the command that the CLI gives",
  async () => {
    box.write("Pulumi.yaml", `name: p\nruntime: ${borrowSdk(box, "python")}\n`);
    writeProgram(box, "python");
    const [, command, folder] = /Run `(.+)` in (\S+)\./.exec(await box.fails("up --yes")) ?? [];
    expect([command, folder]).toEqual(["npm install @purlin/language-python", installed]);
    await shell(folder!, command!);
    expect(await box.up()).not.toEqual([]);
  },
  LONG_MS,
);

test(
  "a changeset for one host releases that host alone, and the CLI from before runs it",
  async () => {
    const [cli, before] = [versionOf("cli"), versionOf("language-python")];
    writeFileSync(
      join(repository, ".changeset/host.md"),
      `---\n"@purlin/language-python": minor\n---\n\nA new option.\n`,
    );
    const published = await release();
    expect(readFileSync(join(repository, "packages/language-python/CHANGELOG.md"), "utf8")).toContain("A new option.");

    await shell(
      installed,
      "npm view --prefer-online @purlin/language-python && npm install @purlin/language-python@latest",
    );
    expect(published).toEqual([`@purlin/language-python@${versionOf("language-python")}`]);
    expect(versionOf("language-python")).not.toBe(before);
    expect(versionOf("cli")).toBe(cli);
    await box.ok("preview --expect-no-changes");
  },
  LONG_MS,
);

test(
  "a global host, with its own copies of the libraries, is found and runs",
  async () => {
    await shell(installed, "npm uninstall @purlin/language-python");
    expect(await box.fails("preview")).toContain("@purlin/language-python is not installed");
    box.write("../.npmrc", `${npmrc}prefix=~/global\n`);
    await shell(installed, "npm install --global @purlin/language-python");
    await box.ok("preview --expect-no-changes");
  },
  LONG_MS,
);

describe("the guides", () => {
  /** A user with a home folder of their own. All have the global packages that the first guide installs. */
  function newUser(): Sandbox {
    const user = toolchainSandbox({ ...NPM, PULUMI_BACKEND_URL: undefined });
    const prefix = join(box.root, "guides");
    user.write("../.npmrc", `${npmrc}prefix=${prefix}\n`);
    user.tool = join(prefix, "bin/purlin");
    user.env.PATH = [dirname(user.tool), user.env.PATH].join(delimiter);
    return user;
  }
  const follow = async (user: Sandbox, page: string) =>
    (await user.ok(["-c", scriptOfGuide(page)], { tool: "/bin/bash" })).all;

  test(
    "getting started",
    async () => {
      const user = newUser();
      delete user.env.PULUMI_CONFIG_PASSPHRASE;
      expect(await follow(user, "getting-started.md")).toContain("<h1>Welcome</h1>");
      expect(existsSync(join(user.project, "site/index.html"))).toBe(false);
    },
    LONG_MS,
  );

  test(
    "writing a provider and a host",
    async () => {
      const user = newUser();
      await follow(user, "extending.md");
      expect(existsSync(join(user.project, "notes/hello.txt"))).toBe(false);
    },
    LONG_MS,
  );

  test(
    "in CI",
    async () => {
      const user = newUser();
      await user.ok("new javascript --yes");
      await follow(user, "ci.md");
      expect(user.read("comment.md")).toContain("machine:index:Random");
    },
    LONG_MS,
  );

  test(
    "moving from Pulumi, and back",
    async () => {
      const user = newUser();
      user.write("Pulumi.yaml", `name: p\nruntime: ${borrowSdk(user, "python")}\n`);
      writeProgram(user, "python");
      user.write("new-passphrase.txt", "battery staple\n");
      const setUp = `npm install --global @purlin/language-python && pulumi login file://${user.state} && pulumi stack init dev && pulumi up --yes`;
      await user.ok(["-c", setUp], { tool: "/bin/sh" });
      user.calls();
      await follow(user, "from-pulumi.md");
      expect(user.mutations()).toEqual([]);
      expect(user.read("state/.pulumi/stacks/p/dev.json")).toContain("test:index:Thing");
    },
    LONG_MS,
  );

  test(
    "moving from Terraform",
    async () => {
      const user = newUser();
      useMirror(user);
      user.write(
        "main.tf",
        'resource "random_pet" "name" {}\noutput "name" {\n  value = upper(random_pet.name.id)\n}\n',
      );
      const { stdout } = await user.ok(["-c", "(tofu init && tofu apply -auto-approve) >&2 && tofu output -raw name"], {
        tool: "/bin/sh",
      });
      await follow(user, "terraform.md");
      await user.ok("up --cwd ../app --yes --skip-preview");
      expect((await user.ok("stack output name --cwd ../app")).stdout).toBe(`${stdout}\n`);
    },
    LONG_MS,
  );
});
