// Pulumi's own hosts for YAML and Java, fetched from a mirror.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { PLATFORM } from "../support/releases.js";
import { IS_LONG } from "../support/sample.js";
import { removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";
import { LANGUAGES, toolchainSandbox } from "../support/toolchains.js";
import { HOSTS, MAVEN_REPOSITORY } from "./published-hosts.js";

afterAll(removeSandboxes);

const long = IS_LONG ? test : test.skip;
const output = async (box: Sandbox, name: string) =>
  JSON.parse((await box.ok(`stack output --json --show-secrets ${name}`)).stdout);

function withMirrored(runtime: keyof typeof HOSTS, folder: string): Sandbox {
  const box = toolchainSandbox();
  const mirror = join(box.root, "mirror");
  const name = `pulumi-language-${runtime}`;
  mkdirSync(mirror);
  const archive = join(mirror, `${name}-v${HOSTS[runtime]}-${PLATFORM}.tar.gz`);
  execFileSync("tar", ["-c", "-I", "gzip -1", "-f", archive, "-C", join(TOOLS, folder), name]);
  box.env.PURLIN_PLUGIN_MIRROR = mirror;
  return box;
}

long("a project in YAML is made from a template, and deployed", async () => {
  const box = withMirrored("yaml", "go");
  box.write(
    "../starter/Pulumi.yaml",
    `name: \${PROJECT}
runtime: yaml
config: { text: { type: string, default: one } }
resources:
  a:
    type: machine:index:File
    properties: { path: ${box.cloud}/a, content: "\${text}" }
outputs:
  sum: \${a.sha256}
`,
  );
  await box.ok("new ../starter --yes --name p");
  expect(JSON.parse(box.read("purlin-lock.json")).plugins).toMatchObject([{ name: "yaml", version: HOSTS.yaml }]);
  await box.ok("up --yes --frozen");
  expect([box.read("../cloud/a"), await output(box, "sum")]).toEqual(["one", expect.stringMatching(/^7692c3ad/)]);
  await box.ok("up --yes --skip-preview -c text=two");
  expect(box.read("../cloud/a")).toBe("two");
  box.write("Pulumi.yaml", box.read("Pulumi.yaml").replace("content:", "colour: red, content:"));
  expect(await box.fails("preview")).toMatch(/colour does not exist/);
  await box.ok("destroy --yes");
  expect(readdirSync(box.cloud)).toEqual([]);
});

long(
  "a project in Java is built by Maven, and deployed",
  async () => {
    const box = withMirrored("java", "java-host/bin");
    const which = (name: string) => realpathSync(execFileSync("which", [name], { encoding: "utf8" }).trim());
    symlinkSync(which("mvn"), join(box.root, "bin/mvn"));
    box.env.JAVA_HOME = dirname(dirname(which("javac")));
    box.env.PATH += `:${box.env.JAVA_HOME}/bin`;
    box.env.MAVEN_OPTS = "-XX:TieredStopAtLevel=1";
    cpSync(join(LANGUAGES, "java"), box.project, { recursive: true });
    box.write(".mvn/maven.config", `--offline\n-Dmaven.repo.local=${MAVEN_REPOSITORY}\n`);
    box.write("Pulumi.yaml", "name: p\nruntime: java\n");
    await box.ok(`plugin install language java ${HOSTS.java}`);
    await box.ok("install");
    await box.ok("stack init dev");
    await box.ok("config set --secret token hush-hush");

    expect(await box.up()).toEqual(["Create a", "Create b"]);
    expect([await output(box, "id"), await output(box, "token")]).toEqual(["b-1", "hush-hush"]);
    expect((await box.resource("b")).dependencies).toEqual([expect.stringMatching(/::a$/)]);
    expect((await box.ok("stack export")).stdout).not.toContain("hush-hush");
    expect(await box.fails("up --skip-preview -c fail=true")).toContain("asked to fail");
    expect(box.objects()).toEqual(["a-1", "b-1"]);
    expect(await box.up(undefined, "-c fail=false -c key=two")).toEqual(["Create a", "Update b-1", "Delete a-1"]);
    await box.ok("destroy --skip-preview");
    expect(box.objects()).toEqual([]);
  },
  600_000,
);
