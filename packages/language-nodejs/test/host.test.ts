import { Project, transcript } from "../../language-kit/test/harness.js";
import { component, startEarly } from "../src/component.js";
import { GREETING } from "../src/typescript/settings.js";

/** As the compiler it prints `compilation.json`. As the launcher it saves what it was given, and says "complete". */
const NODE = `case "$*" in
  --version) echo v22.1.0;;
  *compiler.[jt]s*) answer=$(cat compilation.json) || exit 1; echo '${GREETING}' >&3; while read -r request <&3; do echo "$request" >> requests; echo "$answer" >&3; done;;
  *launcher*) cat <&3 > plan.json; [ -e late ] && { cat late >&4; head -n 1 <&4 > answer.json; }; echo "$PURLIN_LAUNCHER_STARTUP" > startup.json; echo "\${PULUMI_CONFIG:-null}" > config.json; printf complete >&3;;
esac`;

const installed = (name: string, manifest: object) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0", ...manifest }),
});

function projectWith(files: Record<string, string> = {}, version = "3.248.0"): Project {
  return new Project({ "package.json": "{}", ...installed("@pulumi/pulumi", { version }), ...files }).tool(
    "node",
    NODE,
  );
}

async function run(project: Project, request = {}, host = component) {
  const response = await (await project.host(host)).run({ info: project.info, ...request });
  expect(response).toMatchObject({ error: "", bail: false });
  const [plan, startup, config] = ["plan", "startup", "config"].map((name) => JSON.parse(project.read(`${name}.json`)));
  return { plan, startup, config };
}

describe("running a program", () => {
  test("the SDK gets its flags after the user's flags for Node", async () => {
    const project = Object.assign(projectWith(), { options: { nodeargs: "--no-warnings" }, entryPoint: "-app.js" });
    const request = { project: "p", stack: "dev", organization: "o", monitorAddress: "m", parallel: 4, dryRun: true };
    const { config } = await run(project, { ...request, config: { "p:a": "1" } });
    expect(config).toEqual({ "p:a": "1" });
    expect(project.calls()).toEqual([
      expect.stringMatching(
        /^node --no-warnings \S+launcher\.[jt]s --monitor=m --engine=\S+ --organization=o --project=p --stack=dev --root-directory=~ --pwd=~ --parallel=4 --dry-run \.\/-app\.js$/,
      ),
    ]);
  });

  test("config that is too large for the environment goes into the plan", async () => {
    const values = { "p:big": "x".repeat(200_000) };
    const { plan, config } = await run(projectWith(), { config: values, configSecretKeys: ["p:big"] });
    expect([plan.config, config]).toEqual([{ values, secretKeys: ["p:big"] }, {}]);
  });

  test.each([
    ["3.248.0", {}, true],
    ["3.999.0", {}, false],
    ["3.248.0", { PURLIN_DISABLE_SDK_SPEEDUPS: "1" }, false],
  ])("the SDK %s with %j is patched for speed: %s", async (version, env, expected) => {
    const project = projectWith({}, version);
    Object.assign(project.env, env);
    expect((await run(project)).startup.patchesForSpeed).toBe(expected);
  });

  test("a debugger is announced, and Node waits for it", async () => {
    const project = projectWith();
    await run(project, { attachDebugger: true });
    expect(project.debuggers).toMatchObject([{ type: "node", request: "attach", address: "127.0.0.1" }]);
    expect(project.calls()[0]).toContain(`node --inspect-brk=127.0.0.1:${project.debuggers[0].port} `);
  });

  test("the entry point that package.json names is compiled first, and a type error stops the run", async () => {
    const project = projectWith({
      "package.json": `{ "main": "src/app.ts" }`,
      "src/app.ts": "",
      "compilation.json": `{ "errors": "", "code": { "app": "compiled" } }`,
    });
    expect((await run(project)).plan.typescript).toMatchObject({ mode: "check", code: { app: "compiled" } });
    expect(JSON.parse(project.read("requests")).root).toBe(project.path("src/app.ts"));
    project.write({ "compilation.json": `{ "errors": "TS2322", "code": {} }` });
    await expect(run(project)).rejects.toThrow("Unable to compile TypeScript:\nTS2322");
  });

  test("a file that is loaded late is compiled for the launcher", async () => {
    const project = projectWith({ late: `"/late.ts"\n`, "compilation.json": `{ "errors": "", "code": { "a": "b" } }` });
    await run(project);
    expect(JSON.parse(project.read("answer.json"))).toEqual({ errors: "", code: { a: "b" } });
    await run(project.write({ "compilation.json": "damaged" }));
    expect(JSON.parse(project.read("answer.json")).errors).toContain("typescript.js exited");
  });

  test("ES modules with a loader of the user's are left to it", async () => {
    const project = projectWith({ "package.json": `{ "type": "module" }`, "index.ts": "" });
    project.options = { nodeargs: "--import tsx" };
    expect((await run(project)).plan.typescript).toBeUndefined();
  });

  test("settings that only ts-node can follow leave the program to it", async () => {
    const project = projectWith({
      "tsconfig.json": `{ "ts-node": { "swc": true } }`,
      ...installed("ts-node", { version: "10.9.2" }),
    });
    expect((await run(project)).plan).toEqual({ dropsDebugMessages: false, tsNode: {} });
  });

  test.each([
    ["needs @pulumi/pulumi 3.125.0 or later, which is not installed", () => new Project()],
    ["has @pulumi/pulumi 3.20.0, and needs 3.125.0", () => projectWith({}, "3.20.0")],
    ["absent.json, which does not exist", () => Object.assign(projectWith(), { options: { tsconfig: "absent.json" } })],
    ["typescript.js exited with code 1", () => projectWith({ "index.ts": "" })],
  ])("a run fails with: %s", async (message, make) => {
    await expect(run(make())).rejects.toThrow(message);
  });
});

describe("an early start", () => {
  const typescript = { "index.ts": "", "compilation.json": `{ "errors": "", "code": { "index": "compiled" } }` };
  const begin = (project: Project) => startEarly({ ...project.info, env: { ...project.env } });

  test("its launcher and its compilation are used, and the plan brings the flags and the config", async () => {
    const project = projectWith(typescript);
    const stop = await begin(project);
    const { plan } = await run(project, { stack: "dev", config: { "p:a": "1" } });
    await stop();
    expect(plan).toMatchObject({
      late: { args: expect.arrayContaining(["--stack=dev"]), env: { PULUMI_CONFIG: `{"p:a":"1"}` } },
      typescript: { code: { index: "compiled" } },
    });
    expect(project.calls()).toHaveLength(2);
  });

  test.each<[string, (project: Project) => unknown]>([
    ["another variable", (project) => (project.env.NODE_EXTRA_CA_CERTS = "ca.pem")],
    ["a variable less", (project) => delete project.env.HOME && (project.env.PULUMI_HOME = project.path("home"))],
    ["flags for Node", (project) => (project.options = { nodeargs: "--no-warnings" })],
  ])("its launcher is not used for a run with %s", async (_, change) => {
    const project = projectWith();
    const stop = await begin(project);
    change(project);
    expect((await run(project).finally(stop)).plan.late).toBeUndefined();
  });

  test("what no run has asked for is ended, and never gets a plan", async () => {
    const project = projectWith(typescript);
    await (
      await begin(project)
    )();
    expect(project.has("startup.json")).toBe(false);
    expect((await run(project)).plan.late).toBeUndefined();
  });
});

test.each([
  ["analyzer", "~/node_modules/@pulumi/pulumi/cmd/run-policy-pack engine ~"],
  ["resource", "~/node_modules/@pulumi/pulumi/cmd/run-plugin ~ engine"],
])("a plugin of the kind %s starts through the SDK", async (kind, ending) => {
  const project = projectWith();
  await transcript((await project.host(component)).runPlugin({ info: project.info, kind, args: ["engine"] }));
  expect(project.calls()[0]?.replace(/^node --import=\S+ /, "")).toBe(ending);
});

test("TypeScript 7 compiles with its executable, for a program and for a plugin", async () => {
  const project = projectWith(installed("typescript", { version: "7.0.2", bin: { tsc: "bin/tsc" } }));
  const { plan, startup } = await run(project);
  expect(startup.hasNativeCompiler).toBe(true);
  expect(plan.typescript).toMatchObject({ kind: "native", compiler: project.path("node_modules/typescript/bin/tsc") });
  await transcript((await project.host(component)).runPlugin({ info: project.info, kind: "resource" }));
  expect(project.calls().at(-1)).toMatch(/--import=\S+plugin-preload\.[jt]s \S+run-plugin/);
});

describe("the runtime bun", () => {
  const bun: typeof component = (context) => component({ ...context, args: ["--runtime=bun", ...context.args] });

  test("runs TypeScript as it is, and says which options it has no use for", async () => {
    const project = projectWith({ "index.ts": "" }).tool("bun", NODE);
    project.options = { nodeargs: "--no-warnings" };
    const { plan, startup } = await run(project, {}, bun);
    expect([plan.typescript, startup.patchesForSpeed]).toEqual([undefined, false]);
    expect(project.calls()).toEqual([expect.stringMatching(/^bun --preload=\S+ \S+launcher\.[jt]s /)]);
    expect(project.printed).toContain(`"nodeargs" has no effect with Bun`);
  });

  test("needs Bun, and an SDK that runs on it", async () => {
    await expect(run(projectWith(), {}, bun)).rejects.toThrow("needs bun");
    await expect(run(projectWith({}, "3.200.0"), {}, bun)).rejects.toThrow("needs 3.226.0 or later");
  });
});

test("providers are found through dependencies, also in a circle, and not among unrelated packages", async () => {
  const project = projectWith({
    "package.json": `{ "devDependencies": { "wrapper": "1", "absent": "1" } }`,
    ...installed("wrapper", { dependencies: { "@pulumi/aws": "7" }, devDependencies: { "@pulumi/gcp": "1" } }),
    ...installed("@pulumi/aws", { version: "7.1.0", pulumi: { resource: true }, peerDependencies: { wrapper: "1" } }),
    ...installed("@pulumi/gcp", { pulumi: { resource: true } }),
  });
  const host = await project.host(component);
  expect((await host.getRequiredPackages({ info: project.info })).packages).toMatchObject([
    { name: "aws", version: "7.1.0" },
  ]);
  expect((await host.getProgramDependencies({ info: project.info })).dependencies).toEqual([
    { name: "wrapper", version: "1.0.0" },
  ]);
  expect(await host.about({ info: project.info })).toMatchObject({
    version: "v22.1.0",
    metadata: { packagemanager: "npm", packagemanagerVersion: "not installed" },
  });
});

describe("package managers", () => {
  async function install(project: Project, request = {}) {
    await transcript((await project.host(component)).installDependencies({ info: project.info, ...request }));
    return project.calls();
  }

  test.each([
    ["npm", {}, {}],
    ["yarn", { "yarn.lock": "" }, {}],
    ["pnpm", { "yarn.lock": "", "package.json": `{ "packageManager": "pnpm@10.0.0" }` }, {}],
    ["bun", { "package.json": `{ "packageManager": "pnpm@10.0.0" }` }, { packagemanager: "bun" }],
  ])("%s installs with %j and the options %j", async (manager, files, options) => {
    expect(await install(Object.assign(projectWith(files).tool(manager), { options }))).toEqual([`${manager} install`]);
  });

  test.each([
    ["npm", "11.0.0", "install --omit=dev"],
    ["pnpm", "10.0.0", "install --prod"],
    ["bun", "1.3.0", "install --omit=dev"],
    ["yarn", "1.22.22", "install --production"],
    ["yarn", "4.9.0", "workspaces focus --production"],
  ])("with `production`, %s %s leaves out devDependencies", async (packagemanager, version, words) => {
    const project = projectWith().tool(packagemanager, `echo ${version}`);
    project.options = { packagemanager, production: true };
    expect((await install(project)).at(-1)).toBe(`${packagemanager} ${words}`);
  });

  test("a package.yaml stands for a package.json, and means pnpm", async () => {
    const project = new Project({
      "package.yaml": "name: p # mine\ndependencies:\n",
      "sdk/package.json": `{ "name": "s" }`,
    });
    expect(await install(project.tool("pnpm"))).toEqual(["pnpm install"]);
    const packages = [{ path: "sdk", package: { name: "s" } }];
    await (await project.host(component)).link({ info: project.info, packages });
    expect(project.read("package.yaml")).toBe("name: p # mine\ndependencies:\n  s: file:sdk\n");
    await expect(install(project.write({ "package.yaml": "a: [" }))).rejects.toThrow("package.yaml cannot be read");
  });

  test("fnm brings the version of Node that the project names", async () => {
    expect(await install(projectWith({ ".nvmrc": "22" }).tool("fnm"), { useLanguageVersionTools: true })).toEqual([
      "fnm install",
      "fnm exec --using=~/.nvmrc -- npm install",
    ]);
  });

  test("a new project is asked for one, and Yarn is told to use node_modules", async () => {
    const project = projectWith();
    const host = await project.host(component);
    expect((await host.runtimeOptionsPrompts({ info: project.info })).prompts).toMatchObject([
      { key: "packagemanager" },
    ]);
    project.options = { packagemanager: "yarn" };
    expect((await host.runtimeOptionsPrompts({ info: project.info })).prompts).toEqual([]);
    await host.template({ info: project.info });
    expect(project.read(".yarnrc.yml")).toBe("nodeLinker: node-modules\n");
  });
});

test("linking an SDK keeps the layout of package.json", async () => {
  const project = projectWith({
    "package.json": `{\n\t"name": "p"\n}\n`,
    "sdks/my-cloud/package.json": `{ "name": "@my/cloud" }`,
  });
  const host = await project.host(component);
  const link = (path: string) => host.link({ info: project.info, packages: [{ path, package: { name: "my-cloud" } }] });
  expect((await link("sdks/my-cloud")).importInstructions).toBe(`import * as myCloud from "@my/cloud";\n`);
  expect(project.read("package.json")).toBe(
    `{\n\t"name": "p",\n\t"dependencies": {\n\t\t"@my/cloud": "file:sdks/my-cloud"\n\t}\n}\n`,
  );
  await expect(link("sdks")).rejects.toThrow("there is no package.json in");
});
