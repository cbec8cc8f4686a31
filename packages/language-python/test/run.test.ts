import { transcript } from "../../language-kit/test/harness.js";
import { component } from "../src/component.js";
import { toSemver } from "../src/discovery.js";
import { pythonProject } from "./support.js";

const distribution = (name: string, version: string, more = "") => ({
  [`site-packages/${name}-${version}.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n${more}`,
});

test.concurrent("a program gets its settings and config, and none of the launcher's folder", async () => {
  const source = `import json, sys, pulumi.runtime
print(json.dumps([pulumi.runtime.given, [path for path in sys.path if path.endswith("language-python/python")]]))`;
  const project = pythonProject({ "app.py": source });
  project.entryPoint = "app.py";
  const config = { "p:big": "x".repeat(200_000) };
  const request = { info: project.info, project: "p", stack: "dev", dryRun: true, config, configSecretKeys: ["p:big"] };
  expect(await (await project.host(component)).run(request)).toMatchObject({ error: "", bail: false });
  expect(JSON.parse(project.printed.replaceAll("\n", "").replace("announced its end", ""))).toEqual([
    { project: "p", stack: "dev", dry_run: true, config, secret_keys: ["p:big"] },
    [],
  ]);
});

test.concurrent.each([
  ["a tested SDK", {}, {}, false],
  ["the switch", { PURLIN_DISABLE_SDK_SPEEDUPS: "1" }, {}, true],
  ["a later SDK", {}, distribution("pulumi", "3.999.0"), true],
])("debug messages that nobody would see, with %s", async (_, env, files, areSent) => {
  const project = pythonProject({ "__main__.py": `import pulumi\npulumi.log.debug("detail")`, ...files });
  Object.assign(project.env, { PURLIN_DROP_DEBUG_MESSAGES: "1" }, env);
  await (await project.host(component)).run({ info: project.info });
  expect(project.printed.includes("debug: detail")).toBe(areSent);
});

test.concurrent.each([
  ["no __main__.py", {}, {}, "__main__.py does not exist"],
  [
    "an old SDK",
    { "__main__.py": "", ...distribution("pulumi", "3.50.0") },
    {},
    "has pulumi 3.50.0, and needs 3.125.0",
  ],
  ["no type checker", { "__main__.py": "" }, { typechecker: "mypy" }, "needs mypy, which is not installed"],
  [
    "a type error",
    { "__main__.py": "", "site-packages/mypy.py": `raise SystemExit("wrong type")`, ...distribution("mypy", "1.0") },
    { typechecker: "mypy" },
    "mypy exited with code 1\nwrong type",
  ],
])("a program with %s is not run", async (_, files, options, message) => {
  const project = pythonProject(files);
  project.options = options;
  await expect((await project.host(component)).run({ info: project.info })).rejects.toThrow(message);
  expect(project.printed).toBe("");
});

test.concurrent("providers and dependencies are found among the installed distributions", async () => {
  const project = pythonProject({
    ...distribution("pulumi_old", "1.2.0a3", "Requires-Dist: Helper_Lib>=1\nRequires-Dist: pulumi\n"),
    ...distribution("helper_lib", "1.0"),
    ...distribution("pulumi_policy", "1.21.0"),
    ...distribution("acme", "2.0.0"),
    "site-packages/acme/__init__.py": "",
    "site-packages/acme/pulumi-plugin.json": `{ "resource": true, "name": "cloud", "version": "2.1.0" }`,
  });
  const host = await project.host(component);
  const { packages } = await host.getRequiredPackages({ info: project.info });
  expect(packages.map(({ name, version }) => `${name} ${version}`).sort()).toEqual([
    "cloud 2.1.0",
    "old 1.2.0-alpha.3",
  ]);
  const { dependencies } = await host.getProgramDependencies({ info: project.info });
  expect(dependencies.map(({ name }) => name).sort()).toEqual(["acme", "pulumi", "pulumi-old", "pulumi-policy"]);
  expect(await host.about({ info: project.info })).toMatchObject({
    version: expect.stringMatching(/^3\.\d+\.\d+/),
    metadata: { toolchain: "pip", toolchainVersion: "not installed", typechecker: "none" },
  });
});

test.each([
  ["4", "4.0.0"],
  ["1.2.3rc1", "1.2.3-rc.1"],
  ["1.2b4", "1.2.0-beta.4"],
  ["1.2.3.post1", "1.2.3+post1"],
  ["1!2.0", undefined],
])("the version %s is the plugin's %s", (version, expected) => {
  expect(toSemver(version)).toBe(expected);
});

test.concurrent("a policy pack and a plugin from source start in their own ways", async () => {
  const listing = `{"version": "3.12.0", "distributions": [{"name": "pulumi", "version": "3.200.0"}]}`;
  const project = pythonProject().tool(
    "venv/bin/python",
    `case "$1" in *list_distributions.py) echo '${listing}';; esac`,
  );
  project.options = { virtualenv: "venv" };
  const host = await project.host(component);
  const start = async (kind: string) => {
    await transcript(host.runPlugin({ info: project.info, kind, args: ["engine"] }));
    return project.calls().at(-1);
  };
  expect(await start("analyzer")).toBe("python -u -m pulumi.policy engine ~");
  await expect(start("resource")).rejects.toThrow("has no __main__.py");
  project.write({ "pyproject.toml": `[build-system]\n[project]\nname = "my-plugin"\n` });
  expect(await start("resource")).toBe("python -u -m pulumi.run.plugin my-plugin engine");
  project.write({ "__main__.py": "" });
  expect(await start("resource")).toBe("python -u ~ engine");
});
