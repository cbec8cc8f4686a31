import { existsSync, readFileSync } from "node:fs";
import { startServer } from "../../server/src/server.js";
import { Project, purlin, withStack } from "./project.js";

const DEV = "environments/shop/dev.yaml";

async function withEnvironment(definition: string, environment = "[shop/dev]") {
  const made = await withStack();
  await purlin.createEnvironment(made.workspace, "shop/dev", { definition });
  made.project.write("Pulumi.dev.yaml", `${made.project.read("Pulumi.dev.yaml")}environment: ${environment}\n`);
  return made;
}

test("the program gets config with its secrets marked, also from an inline document or an override", async () => {
  const { project, workspace, stack } = await withEnvironment(
    "values: {host: db, pulumiConfig: {port: 5432, big: 9007199254740993, url: 'u:${key}@${host}', o:m: {k: '${key}'}}, key: {fn::secret: hush}}",
    "{imports: [shop/dev], values: {pulumiConfig: {name: '${host}-${context.stack.name}'}}}",
  );
  const seen = [];
  project.program = (_, { config, configSecretKeys }) => void seen.push([config, configSecretKeys.toSorted()]);
  await purlin.up(stack, { skipPreview: true });
  await purlin.createEnvironment(workspace, "shop/prod", { definition: "values: {host: far}" });
  await purlin.preview(stack, { overrideEnvs: ["shop/dev=shop/prod"] });
  await expect(purlin.preview(stack, { overrideEnvs: ["shop/deb=shop/prod"] })).rejects.toThrow(
    "shop/deb, which nothing imports",
  );
  expect(seen).toEqual([
    [
      {
        "p:port": "5432",
        "p:big": "9007199254740993",
        "p:url": "u:hush@db",
        "o:m": '{"k":"hush"}',
        "p:name": "db-dev",
      },
      ["o:m", "p:url"],
    ],
    [{ "p:name": "far-dev" }, []],
  ]);
});

test.each([
  ["a provider that fails", "{a: {fn::open::command: {command: ['false']}}}", "exit"],
  ["a provider that does not answer", "{a: {fn::open::command: {command: [sleep, '60']}}}", "within"],
  ["a map as a variable", "{environmentVariables: {A: {b: 1}}}", "has to be a string"],
  ["a list as config", "{pulumiConfig: [1]}", "has to be a map"],
  ["a key that is set twice", "{pulumiConfig: {a: 1, 'p:a': 2}}", "set twice"],
])("%s stops an update before anything runs", async (_, values, message) => {
  const { project } = await withEnvironment("");
  project.write(DEV, `values: ${values}`);
  project.program = (declare) => declare("a");
  const stack = await purlin.openStack(
    await project.open({ PURLIN_ENV_TIMEOUT: message === "within" ? "0.05" : "60" }),
    "dev",
  );
  await expect(purlin.up(stack, { skipPreview: true })).rejects.toThrow(new RegExp(`dev.yaml:1:\\d+: .*${message}`));
  expect([project.objects.size, await purlin.listHistory(stack)]).toEqual([0, []]);
});

test("the outputs of another stack become config, and stay secret", async () => {
  const { project, workspace, stack } = await withEnvironment(
    "values: {pulumiConfig: '${s.net}', s: {fn::open::pulumi-stacks: {stacks: {net: {stack: p/net}}}}}",
  );
  project.program = () => ({
    id: "vpc-1",
    key: { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value: "hush" },
  });
  await purlin.up(await purlin.createStack(workspace, "net"), { skipPreview: true });
  expect(await purlin.listConfig(stack, { open: true })).toMatchObject({
    "p:id": { value: "vpc-1" },
    "p:key": { secret: true },
  });
  expect((await purlin.getConfig(stack, "key")).value).toBe("hush");
});

test("backendVariables give the stack's key, and no other command is run for them", async () => {
  const { project, stack } = await withEnvironment(`values:
  backendVariables: {PULUMI_CONFIG_PASSPHRASE: {fn::open::command: {command: [echo, correct horse]}}}
  other: {fn::open::command: {command: [touch, ran]}}`);
  await purlin.setConfig(stack, "key", "hush", { secret: true });
  const again = await purlin.openStack(await project.open({ PULUMI_CONFIG_PASSPHRASE: "wrong" }), "dev");
  expect((await purlin.listConfig(again, { showSecrets: true, open: false }))["p:key"].value).toBe("hush");
  expect(existsSync(`${project.cwd}/environments/shop/ran`)).toBe(false);
});

test("a file keeps its BOM and line ends, and is not overwritten after someone else has changed it", async () => {
  const project = await Project.create();
  const workspace = await project.open();
  const path = "../environments/shop/dev.yml";
  project.write(path, "\uFEFF# Shared.\r\nvalues:\r\n  a: 1\r\n");
  const stale = await purlin.readEnvironment(workspace, "shop/dev");
  await purlin.setEnvironmentValue(workspace, "shop/dev", "b", "hush", { secret: true });
  expect(project.read(path)).toMatch(/^\uFEFF(.*\r\n)+$/);
  await expect(stale.save("values: {}")).rejects.toMatchObject({ code: "ENVIRONMENT_CHANGED" });
  expect((await purlin.openEnvironment(workspace, "shop/dev")).value).toEqual({ a: 1, b: "hush" });
  project.write(path.replace(".yml", ".yaml"), "");
  await expect(purlin.openEnvironment(workspace, "shop/dev")).rejects.toMatchObject({ code: "ENVIRONMENT_AMBIGUOUS" });
});

test("each format of an environment, and its files for as long as they are needed", async () => {
  const { workspace } = await withEnvironment(`values: {environmentVariables: {A: "$$x", B: "a\\n'b'", N: 1.50}}`);
  const view = await purlin.openEnvironment(workspace, "shop/dev");
  expect(view.format("dotenv")).toBe(`A='$x'\nB="a\\n'b'"\nN="1.5"`);
  expect(JSON.parse(view.format("detailed")).value.environmentVariables.value.A.trace.def.begin.line).toBe(1);
  await purlin.setEnvironmentValue(workspace, "shop/dev", "files.KEY", "content");
  const [path, text] = await purlin.withEnvironment(workspace, "shop/dev", async ({ variables }) => [
    variables.KEY,
    readFileSync(variables.KEY, "utf8"),
  ]);
  expect([text, existsSync(path)]).toEqual(["content", false]);
});

test("a stack on a server imports from the server and from files, and its config moves into an environment", async () => {
  const project = await Project.create();
  const server = await startServer({
    cwd: project.root,
    data: "data",
    port: 0,
    env: { PURLIN_SERVER_ADMIN_TOKEN: "first" },
    log: console.error,
  });
  try {
    const workspace = await project.open({ PULUMI_BACKEND_URL: server.url, PULUMI_ACCESS_TOKEN: "first" });
    const stack = await purlin.createStack(workspace, "dev");
    await purlin.setConfig(stack, "key", "hush", { secret: true });
    expect(await purlin.moveConfigToEnvironment(stack)).toBe("p/dev");
    await purlin.tagRevision(workspace, "p/dev@first");
    await purlin.setEnvironmentValue(workspace, "p/dev", "pulumiConfig.key", "later", { secret: true });
    await purlin.cloneEnvironment(workspace, "p/dev", "copy");
    const definition = "imports: [p/dev@first]\nvalues: {pulumiConfig: {seen: '<${pulumiConfig.key}>'}}";
    await purlin.createEnvironment(workspace, "shop/dev", { definition, local: true });
    await purlin.addStackEnvironments(stack, ["shop/dev", "p/copy"]);
    await purlin.removeStackEnvironment(stack, "p/dev");
    expect(await purlin.listConfig(stack, { showSecrets: true })).toMatchObject({
      "p:key": { value: "later", secret: true },
      "p:seen": { value: "<hush>", secret: true, sources: [`${DEV}:2`] },
    });
    expect((await purlin.listEnvironments(workspace)).map(({ name }) => name)).toEqual([
      "shop/dev",
      "admin/p/copy",
      "admin/p/dev",
    ]);
    // Only the server sees what p/copy imports.
    await purlin.createEnvironment(workspace, "p/inner");
    await purlin.setEnvironmentValue(workspace, "p/copy", "imports", "[p/inner]");
    await purlin.preview(stack, { overrideEnvs: ["p/inner=p/dev"] });
    await expect(purlin.preview(stack, { overrideEnvs: ["p/other=p/dev"] })).rejects.toThrow("which nothing imports");
    await purlin.rollBackEnvironment(workspace, "p/dev@first");
    expect((await purlin.listRevisions(workspace, "p/dev")).map(({ number }) => number)).toEqual([4, 3, 2, 1]);
    await purlin.setEnvironmentTag(workspace, "p/dev", "team", "core");
    expect(await purlin.getEnvironmentTags(workspace, "p/dev")).toEqual({ team: "core" });
    await expect(purlin.createEnvironment(workspace, "p/bad", { definition: "values: {a: '${b}'}" })).rejects.toThrow(
      "p/bad:1:",
    );
    await expect(purlin.getEnvironment(workspace, "p/bad")).rejects.toMatchObject({ code: "ENVIRONMENT_NOT_FOUND" });
    await workspace.close();
  } finally {
    await server.close();
  }
});
