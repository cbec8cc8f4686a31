import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sampleOf } from "../support/sample.js";
import { filesUnder, removeSandboxes, type Sandbox } from "../support/sandbox.js";
import { type Language, serveWheels, toolchainSandbox, writeProgram } from "../support/toolchains.js";

afterAll(removeSandboxes);

const outputs = async (box: Sandbox) => JSON.parse((await box.ok("stack output --json")).stdout);

async function create(box: Sandbox, language: string, option: string): Promise<void> {
  const command = `new ${language} --yes --name p ${option && `--runtime-options ${option}`}`.trim();
  if (option !== "toolchain=poetry") return void (await box.ok(command));
  const index = await serveWheels();
  await box.ok(`${command} --offline`);
  box.write(
    "pyproject.toml",
    `${box.read("pyproject.toml")}\n[[tool.poetry.source]]\nname = "local"\nurl = "http://127.0.0.1:${index.port}/simple"\n`,
  );
  await box.ok("install").finally(index.close);
}

/** As after a pull: the lock file has a dependency that the program uses, and the environment lacks it. */
function addLockedDependency(box: Sandbox): void {
  box.write("pyproject.toml", box.read("pyproject.toml").replace("dependencies = [", '$&"regex",'));
  execFileSync("uv", ["lock", "--quiet"], { cwd: box.project, env: box.env });
  box.write("__main__.py", `${box.read("__main__.py")}\nimport regex\n`);
}

type Project = [language: Language, option: string, installed: string, failure: RegExp];

const PYTHON_PROJECTS: Project[] = [
  [
    "python",
    "toolchain=pip",
    "venv/pyvenv.cfg",
    /Traceback \(most recent call last\):\s+File ".*__main__\.py", line \d+[^]*ValueError: on purpose/,
  ],
  ["python", "toolchain=poetry", "poetry.lock", /ValueError: on purpose/],
  ["python", "toolchain=uv", "uv.lock", /ValueError: on purpose/],
];
const PROJECTS: Project[] = [
  ["typescript", "", "package-lock.json", /Error: on purpose\s+at .*index\.ts:\d+/],
  ...sampleOf(PYTHON_PROJECTS, 3),
  ["go", "", "go.sum", /panic: on purpose[^]*main\.go:\d+/],
];

test.concurrent.each(PROJECTS)(
  "a project in %s %s, from new to destroy",
  async (language, option, installed, failure) => {
    const box = toolchainSandbox();
    await create(box, language, option);
    expect(existsSync(join(box.project, installed))).toBe(true);
    await box.up();
    expect(await outputs(box)).toEqual({ greeting: "Hello, dev", secret: "[secret]" });

    writeProgram(box, language);
    if (option === "toolchain=uv") addLockedDependency(box);
    await box.ok("config set --secret token hush-hush");
    expect((await box.ok("up --yes")).all).not.toContain("hush-hush");
    expect(box.mutations()).toEqual(["Create a", "Create b"]);
    expect(await outputs(box)).toEqual({ id: "a-1", token: "[secret]", greetings: [] });
    expect(await box.up(undefined, "--expect-no-changes", { env: { PURLIN_ISOLATE: "1" } })).toEqual([]);
    expect(await box.up(undefined, "-c size=2")).toEqual(["Update a-1"]);
    expect(await box.up(undefined, "-c key=two")).toEqual(["Create a", "Update b-1", "Delete a-1"]);

    expect(await box.fails("up --skip-preview -c fail=raise")).toMatch(failure);
    expect(await box.fails("up --skip-preview -c fail=exit")).toContain("nothing is deleted");
    expect(box.mutations()).toEqual([]);
    expect(await box.up(undefined, "-c fail=no -c withB=false")).toEqual(["Delete b-1"]);

    const { runtime, dependencies, errors } = JSON.parse((await box.ok("about --json")).stdout);
    expect([errors, runtime.version, runtime.toolchain ?? ""]).toEqual([
      [],
      expect.stringMatching(/\d+\.\d+/),
      option.slice("toolchain=".length),
    ]);
    expect(dependencies).toContainEqual({
      name: expect.stringContaining("pulumi"),
      version: expect.stringMatching(/^v?3\./),
    });
    for (const file of filesUnder(box.state)) expect(box.read(file)).not.toContain("hush-hush");
    await box.ok("destroy --yes --remove");
    expect([box.objects(), existsSync(join(box.project, "Pulumi.dev.yaml"))]).toEqual([[], false]);
  },
  400_000,
);

const MANAGERS = [
  ["javascript", "npm", "package-lock.json"],
  ["typescript", "pnpm", "pnpm-lock.yaml"],
  ["typescript", "yarn", "yarn.lock"],
];

test.concurrent.each(sampleOf(MANAGERS, 3))(
  "a %s member of a workspace of %s finds a provider through another member",
  async (template, manager, lockFile) => {
    const box = toolchainSandbox();
    const sdk = { "acme-sdk": manager === "pnpm" ? "workspace:*" : "*" };
    await box.ok(`new ${template} --yes --name p --offline --runtime-options packagemanager=${manager}`);
    const manifest = JSON.parse(box.read("package.json"));
    box.write(
      "package.json",
      JSON.stringify({ ...manifest, version: "1.0.0", dependencies: { ...manifest.dependencies, ...sdk } }),
    );
    box.write("../package.json", JSON.stringify({ private: true, workspaces: ["project", "sdk"] }));
    if (manager === "pnpm") box.write("../pnpm-workspace.yaml", "packages: [project, sdk]\n");
    box.write(
      "../sdk/package.json",
      JSON.stringify({ name: "acme-sdk", version: "1.0.0", pulumi: { resource: true, name: "test" } }),
    );
    await box.ok("install");
    expect(existsSync(join(box.root, lockFile))).toBe(true);
    expect(JSON.parse((await box.ok("plugin ls --project --json")).stdout)).toContainEqual(
      expect.objectContaining({ name: "test", version: "1.0.0" }),
    );
    await box.up();
    expect(await outputs(box)).toEqual({ greeting: "Hello, dev", secret: "[secret]" });
  },
  400_000,
);
