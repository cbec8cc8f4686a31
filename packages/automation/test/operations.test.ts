import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { OPERATIONS } from "@purlin/spec";
import { Project, purlin, THING, urnOf, withStack } from "./project.js";

const secret = (value: unknown) => ({ [SIGNATURE_KEY]: SIGNATURES.secret, value });

/** A stack where `b` depends on `a`, which has a secret. */
async function deployed() {
  const { project, workspace, stack } = await withStack();
  project.program = async (declare) => {
    const a = await declare("a", { size: 1, key: secret("hush-hush") });
    await declare("b", { from: "a" }, { dependencies: [a.urn], propertyDependencies: { from: { urns: [a.urn] } } });
    return { url: "open", key: secret("hush-hush") };
  };
  await purlin.up(stack, { message: "first" });
  return { project, workspace, stack };
}

test("each function that the specification names is exported", async () => {
  for (const { api } of Object.values(OPERATIONS)) if (api) expect(purlin[api]).toBeInstanceOf(Function);
  const workspace = await (await Project.create()).open();
  await expect(purlin.getSchema(workspace, "absent.json")).rejects.toThrow("absent.json does not exist");
});

describe("deploying", () => {
  test("a preview changes nothing, an update waits for its confirmation, and destroy deletes all", async () => {
    const { project, stack } = await withStack();
    await purlin.setConfig(stack, "size", "3");
    project.program = async (declare, { config }) => void (await declare("a", { size: config["p:size"] }));
    expect((await purlin.preview(stack)).resourceChanges).toEqual({ create: 2 });
    await expect(purlin.preview(stack, { expectNoChanges: true })).rejects.toMatchObject({
      code: "UNEXPECTED_CHANGES",
    });
    await expect(purlin.up(stack, { confirm: () => Promise.reject(new Error("declined")) })).rejects.toThrow(
      "declined",
    );
    await expect(purlin.up(stack, { signal: AbortSignal.abort() })).rejects.toMatchObject({ code: "CANCELLED" });
    await expect(purlin.up(stack, { targetDependents: true })).rejects.toThrow("--target-dependents needs --target");
    expect(project.objects.size).toBe(0);

    const summaries = [];
    for await (const { summaryEvent } of purlin.up(stack, { strict: true }))
      if (summaryEvent) summaries.push(summaryEvent.isPreview);
    expect([summaries, project.objects.get("a")]).toEqual([[true, false], { size: "3" }]);
    await purlin.destroy(stack);
    expect(project.objects.size).toBe(0);
  });

  test("a program that fails deletes nothing, and history records the failure and its origin", async () => {
    const { project, stack } = await deployed();
    const script =
      "git init -q && git -c user.name=Tester -c user.email=t@test commit -q --allow-empty -m 'The subject'";
    execFileSync("sh", ["-c", script], { cwd: project.cwd, env: project.env });
    project.program = () => Promise.reject(new Error("on purpose"));
    const inCi = await purlin.openStack(await project.open({ GITLAB_CI: "true", CI_PIPELINE_ID: "7" }));
    await expect(purlin.up(inCi)).rejects.toMatchObject({
      code: "DEPLOYMENT_FAILED",
      cause: { message: expect.stringContaining("on purpose") },
    });
    expect([...project.objects.keys()]).toEqual(["a", "b"]);
    expect((await purlin.listHistory(stack))[0]).toMatchObject({
      result: "failed",
      message: "The subject",
      environment: { "git.author": "Tester", "git.dirty": "true", "ci.system": "GitLab CI/CD", "ci.build.id": "7" },
    });
  });

  test("drift is reported without a write, and a refresh records it", async () => {
    const { project, stack } = await deployed();
    project.objects.set("a", { ...project.objects.get("a"), size: 2 }).delete("b");
    const gone = { urn: urnOf("b"), kind: "deleted", properties: [] };
    expect(await purlin.detectDrift(stack)).toEqual([
      { urn: urnOf("a"), kind: "changed", properties: [{ path: "size", recorded: 1, actual: 2 }] },
      gone,
    ]);
    expect(await purlin.detectDrift(stack, { ignore: ["size"] })).toEqual([gone]);
    await purlin.refresh(stack);
    expect([await purlin.detectDrift(stack), (await purlin.getResource(stack, "a")).outputs]).toEqual([
      [],
      expect.objectContaining({ size: 2 }),
    ]);
  });

  test("an object is imported", async () => {
    const { project, stack } = await withStack();
    project.objects.set("found", { size: 5 });
    await purlin.importResources(stack, [{ type: THING, name: "a", id: "found" }]);
    expect(await purlin.getResource(stack, "a")).toMatchObject({ id: "found", inputs: { size: 5 } });
    await expect(purlin.codeForImports(stack, [{ type: THING, name: "b" }])).rejects.toThrow("is not in the stack");
  });

  test("watch updates after each change, and outlives a program that fails", async () => {
    const { project, stack } = await withStack();
    const programs = [() => Promise.reject(new Error("on purpose")), async (declare) => void (await declare("a"))];
    const stop = new AbortController();
    const failures = [];
    await purlin.watch(stack, {
      signal: stop.signal,
      onSettled(failure) {
        failures.push(failure?.code);
        project.program = programs.shift();
        if (project.program) project.write("source", String(programs.length));
        else stop.abort();
      },
    });
    expect([failures, [...project.objects.keys()]]).toEqual([[undefined, "DEPLOYMENT_FAILED", undefined], ["a"]]);
  });
});

describe("config", () => {
  test("a structure is the text that Go writes, and keeps its digits through a copy and the history", async () => {
    const { project, stack } = await withStack();
    const values = { "db.z": "<a&b>", "db.id": "1234567890123456789", 'db["10"]': "+5", 'db["9"]': "007" };
    await purlin.setAllConfig(stack, values, { path: true });
    await purlin.setConfig(stack, "ratio", "1.10", { type: "float" });
    const text = '{"10":5,"9":"007","id":1234567890123456789,"z":"\\u003ca\\u0026b\\u003e"}';
    await purlin.setAllConfig(stack, { copy: await purlin.getConfig(stack, "db") });
    await purlin.up(stack);
    await purlin.removeConfig(stack, ["db", "copy"]);
    await purlin.refreshConfig(stack, { force: true });
    expect(await purlin.listConfig(stack)).toMatchObject({
      "p:db": { value: text },
      "p:copy": { value: text },
      "p:ratio": { value: "1.1" },
    });
    expect((await purlin.getConfig(stack, "db.id", { path: true })).value).toBe("1234567890123456789");
    expect(project.read("Pulumi.dev.yaml")).toContain("id: 1234567890123456789");
  });

  test("it is set in bulk or not at all, copied under another key, and brought back from history", async () => {
    const { project, workspace, stack } = await withStack();
    const values = [
      ["list[0]", "007"],
      ["list[1]", "7"],
      ['["a=b"].c', { value: "hush=hush", secret: true }],
      ["spare", "x"],
    ];
    await purlin.setAllConfig(stack, values, { path: true });
    await purlin.setAllConfig(stack, { mixed: { objectValue: { n: 1 }, secret: true } });
    await purlin.setConfig(stack, "flags.on", "true", { path: true, type: "string" });
    await expect(purlin.setConfig(stack, "n", "1.5", { type: "int" })).rejects.toThrow("not of the type int");
    const before = project.read("Pulumi.dev.yaml");
    await expect(purlin.setAllConfig(stack, { first: "1", "a:b:c:d": "2" })).rejects.toThrow("a:b:c:d");
    expect([project.read("Pulumi.dev.yaml"), before.includes("hush")]).toEqual([before, false]);
    await purlin.removeConfig(stack, ["spare", "never-set"]);
    const config = await purlin.listConfig(stack, { showSecrets: true });
    expect(Object.fromEntries(Object.entries(config).map(([key, { value }]) => [key, value]))).toEqual({
      "p:list": '["007",7]',
      "p:a=b": '{"c":"hush=hush"}',
      "p:mixed": '{"n":1}',
      "p:flags": '{"on":"true"}',
    });
    expect((await purlin.listConfig(stack))["p:mixed"]).toEqual({ secret: true });
    expect((await purlin.getConfig(stack, "list[0]", { path: true })).value).toBe("007");
    await expect(purlin.getConfig(stack, "spare")).rejects.toMatchObject({ code: "CONFIG_KEY_NOT_FOUND" });

    const prod = await purlin.createStack(workspace, "prod", { copyConfigFrom: "dev" });
    expect(await purlin.listConfig(prod, { showSecrets: true })).toEqual(config);
    await expect(purlin.refreshConfig(stack)).rejects.toThrow("no previous deployment");
    await purlin.up(stack);
    project.write("Pulumi.dev.yaml", "config: {other: 1}\n");
    project.write("Pulumi.dev.yaml.bak", "mine");
    const backup = await purlin.refreshConfig(stack);
    expect([project.read(backup), project.read("Pulumi.dev.yaml.bak")]).toEqual(["config: {other: 1}\n", "mine"]);
    expect(await purlin.listConfig(stack, { showSecrets: true })).toEqual(config);
    expect((await purlin.listHistory(stack, { showSecrets: true }))[0].config).toEqual(config);
  });

  test("a project in memory writes no file", async () => {
    const project = await Project.create();
    const stack = await purlin.openOrCreateStack(await project.open({}, { project: { name: "sites" } }), "acme");
    await Promise.all([purlin.setConfig(stack, "a", "1"), purlin.setConfig(stack, "b", "2")]);
    expect([Object.keys(await purlin.listConfig(stack)), readdirSync(project.cwd)]).toEqual([
      ["sites:a", "sites:b"],
      ["Pulumi.yaml"],
    ]);
  });
});

describe("stacks", () => {
  test("they are tagged, listed, shown, drawn and unselected", async () => {
    const { project, workspace, stack } = await deployed();
    await purlin.setTags(stack, { team: "web", spare: "x" });
    await purlin.setTags(stack, { spare: undefined });
    await purlin.createStack(workspace, "other");
    expect(await purlin.listStacks(workspace, { tag: "team=web" })).toMatchObject([
      { name: "dev", current: true, resourceCount: 4 },
    ]);
    expect(await purlin.listProjects(workspace)).toEqual([{ name: "p", stackCount: 2 }]);
    expect(await purlin.inspectStack(stack)).toMatchObject({
      tags: { team: "web" },
      outputs: { url: "open", key: "[secret]" },
    });
    expect(await purlin.getOutputs(stack, { showSecrets: true })).toEqual({ url: "open", key: "hush-hush" });
    expect(await purlin.drawGraph(stack, { shortNodeName: true, ignoreParentEdges: true })).toMatch(
      /Resource2 \[label="a"\];[^]*Resource2 -> Resource3 \[color = "#246C60", label = "from"\]/,
    );
    expect(await purlin.whoAmI(workspace)).toEqual({ user: expect.any(String), url: project.env.PULUMI_BACKEND_URL });
    expect(await purlin.cancel(stack)).toEqual([]);
    await purlin.selectStack(workspace, undefined);
    await expect(purlin.openStack(workspace)).rejects.toMatchObject({ code: "NO_STACK_SELECTED" });
  });

  test("removing one deletes its own config file, and never one that the user named", async () => {
    const { project, workspace } = await withStack();
    project.write("shared.yaml", "config: {a: 1}\n");
    await purlin.destroy(await purlin.openStack(workspace, "dev", "shared.yaml"), { remove: true });
    expect([await purlin.listStacks(workspace), readdirSync(project.cwd)]).toEqual([
      [],
      ["Pulumi.yaml", "shared.yaml"],
    ]);
    await purlin.removeStack(await purlin.createStack(workspace, "dev"), { preserveConfig: true });
    await purlin.removeStack(await purlin.createStack(workspace, "organization/another/dev"));
    expect(existsSync(join(project.cwd, "Pulumi.dev.yaml"))).toBe(true);
  });

  test("removing one keeps the config file that another organization's stack shares", async () => {
    const { project, stack } = await withStack();
    const client = {
      getTags: async () => ({ tags: {} }),
      removeStack: async () => ({}),
      listStacks: async () => ({ stacks: [{ name: { ...stack.name, organization: "other" } }] }),
    };
    await purlin.removeStack({
      ...stack,
      backend: { client, info: { ...stack.backend.info, organizations: ["organization", "other"] } },
    });
    expect(project.notices).toEqual([
      expect.stringContaining("Pulumi.dev.yaml is kept, because the stack other/p/dev uses it"),
    ]);
    expect(existsSync(join(project.cwd, "Pulumi.dev.yaml"))).toBe(true);
  });

  test("one is renamed, given a new key and migrated, and still has no changes", async () => {
    const { project, stack } = await deployed();
    project.write("Pulumi.taken.yaml", "config: {a: 1}\n");
    await expect(purlin.renameStack(stack, "taken")).rejects.toThrow("is in the way");
    const renamed = await purlin.renameStack(stack, "prod");
    await purlin.changeSecretsProvider(renamed, "passphrase", async () => "battery staple");
    await expect(purlin.up(await purlin.openStack(await project.open()))).rejects.toMatchObject({
      code: "PASSPHRASE_WRONG",
    });
    project.write("../elsewhere/.keep", "");
    const elsewhere = await project.open({
      PULUMI_CONFIG_PASSPHRASE: "battery staple",
      PULUMI_BACKEND_URL: `file://${project.root}/elsewhere`,
    });
    const copy = await purlin.migrateStack(elsewhere, project.env.PULUMI_BACKEND_URL, "prod", { target: "live" });
    expect((await purlin.up(copy)).resourceChanges).toEqual({ same: 3 });
  });

  describe("after a migration", () => {
    async function migrated() {
      const { project, stack: original } = await deployed();
      await purlin.setTags(original, { team: "core" });
      const elsewhere = await project.open({ PULUMI_BACKEND_URL: `file://${project.root}/elsewhere` });
      const copy = await purlin.migrateStack(elsewhere, project.env.PULUMI_BACKEND_URL, "dev");
      return { project, original, copy };
    }

    test("the original refuses what would change the copy's objects or config, until its tag is removed", async () => {
      const { project, original, copy } = await migrated();
      for (const refused of [
        () => purlin.up(original),
        () => purlin.refresh(original),
        () => purlin.destroy(original),
        () => purlin.renameStack(original, "old"),
        () => purlin.changeSecretsProvider(original, "passphrase", async () => "another"),
      ]) {
        await expect(refused()).rejects.toMatchObject({
          code: "STACK_MIGRATED",
          message: expect.stringContaining(`organization/p/dev in file://${project.root}/elsewhere`),
          hint: expect.stringContaining("stack tag rm purlin:migratedTo"),
        });
      }
      expect(await purlin.doctor(original.workspace)).toContainEqual(
        expect.objectContaining({ code: "STACK_MIGRATED" }),
      );
      expect(await purlin.listHistory(original)).toHaveLength(1);
      expect(await purlin.getTags(copy)).toMatchObject({ team: "core" });
      expect((await purlin.up(copy)).resourceChanges).toEqual({ same: 3 });
      await purlin.setTags(original, { "purlin:migratedTo": undefined });
      expect((await purlin.up(original)).resourceChanges).toEqual({ same: 3 });
    });

    test.each(["original", "copy"] as const)("removing the %s keeps the config file of both", async (which) => {
      const { project, ...stacks } = await migrated();
      await purlin.removeStack(stacks[which], { force: true });
      expect(existsSync(join(project.cwd, "Pulumi.dev.yaml"))).toBe(true);
      expect(project.notices).toEqual([expect.stringContaining("Pulumi.dev.yaml is kept")]);
    });

    test("a copy under another name has a config file of its own, and is not marked as its original is", async () => {
      const { project, original, copy } = await migrated();
      const second = await purlin.migrateStack(copy.workspace, project.env.PULUMI_BACKEND_URL, "dev", {
        target: "live",
      });
      expect(project.notices).toEqual([expect.stringContaining("has been migrated before")]);
      expect((await purlin.up(second)).resourceChanges).toEqual({ same: 3 });
      await purlin.removeStack(second, { force: true });
      await purlin.removeStack(original, { force: true });
      expect(readdirSync(project.cwd).filter((name) => /^Pulumi\.\w+\.yaml$/.test(name))).toEqual(["Pulumi.dev.yaml"]);
    });
  });

  test("a login chooses the backend, and a login to a server rules the default out", async () => {
    const project = await Project.create();
    const workspace = await project.open({ PULUMI_BACKEND_URL: "" });
    expect(await workspace.backendUrl()).toBe(purlin.LOCAL_BACKEND);
    await purlin.logIn(workspace, "file://../state");
    expect(await workspace.backendUrl()).toBe(`file://${project.root}/state`);
    await workspace.home.logIn("http://127.0.0.1:1", { accessToken: "token" });
    await purlin.logIn(workspace, "file://../state");
    await purlin.logOut(workspace);
    await expect(workspace.backendUrl()).rejects.toMatchObject({ code: "LOGIN_REQUIRED" });
  });
});

describe("state", () => {
  test("history is compared, replayed, restored and pruned", async () => {
    const { project, stack } = await deployed();
    project.program = async (declare) => void (await declare("a", { size: 2, key: secret("hush-hush") }));
    await purlin.up(stack);
    const changes = await purlin.diffVersions(stack, 1, 2);
    expect(changes).toContainEqual(expect.objectContaining({ urn: urnOf("b"), kind: "removed" }));
    expect(changes.find(({ urn }) => urn === urnOf("a")).fields.map(({ path }) => path.join("."))).toEqual([
      "inputs.size",
      "outputs.size",
    ]);
    const { steps, stateAfter } = await purlin.replayUpdate(stack, 2);
    const { step, urn } = steps.find(({ action }) => action === "began deleting");
    expect([urn, stateAfter(step).pending_operations]).toMatchObject([urnOf("b"), [{ type: "deleting" }]]);
    await purlin.restoreVersion(stack, 1);
    expect([(await purlin.getResource(stack, "b")).id, [...project.objects.keys()]]).toEqual(["b", ["a"]]);
    expect(await purlin.pruneHistory(stack, 2)).toBe(1);
  });

  test("resources are protected, renamed, moved and forgotten, and their objects stay", async () => {
    const { project, workspace, stack } = await deployed();
    await purlin.setFlag(stack, "protect", true, ["b"]);
    await expect(purlin.deleteResources(stack, ["a"])).rejects.toMatchObject({ code: "TARGET_HAS_DEPENDENTS" });
    await expect(purlin.deleteResources(stack, ["b"])).rejects.toMatchObject({ code: "RESOURCE_PROTECTED" });
    await purlin.renameResource(stack, "a", "first");
    expect((await purlin.getResource(stack, "b")).dependencies).toEqual([urnOf("first")]);
    const other = await purlin.createStack(workspace, "other");
    await purlin.moveResources(stack, other, ["first"]);
    expect(await purlin.getResource(other, "first", { showSecrets: true })).toMatchObject({
      urn: urnOf("first", "other"),
      inputs: { key: { plaintext: '"hush-hush"' } },
    });
    await purlin.deleteResources(stack, ["b"], { evenProtected: true });
    expect([(await purlin.inspectStack(stack)).resources.length, project.objects.size]).toEqual([2, 2]);
  });

  test("an import is encrypted and verified, and doctor finds what a forced one breaks", async () => {
    const { project, workspace, stack } = await deployed();
    const faults = async (env = {}) =>
      (await purlin.doctor(await project.open(env))).flatMap(({ subject, code }) => (code ? `${subject} ${code}` : []));
    const { deployment } = await purlin.exportState(stack, { showSecrets: true });
    await purlin.importState(stack, deployment);
    expect(JSON.stringify(await purlin.exportState(stack))).not.toContain("hush-hush");
    await expect(purlin.importState(await purlin.createStack(workspace, "other"), deployment)).rejects.toMatchObject({
      code: "STATE_FOREIGN",
    });
    const reversed = { ...deployment, resources: deployment.resources.toReversed() };
    await expect(purlin.importState(stack, reversed)).rejects.toMatchObject({ code: "SNAPSHOT_INTEGRITY" });
    await purlin.importState(stack, reversed, { force: true });
    expect(await faults({ PULUMI_CONFIG_PASSPHRASE: "wrong" })).toEqual([
      "state SNAPSHOT_INTEGRITY",
      "config PASSPHRASE_WRONG",
    ]);
    await purlin.repairState(stack);
    expect(await faults()).toEqual([]);
    expect(await purlin.about(workspace)).toMatchObject({
      currentStack: { fullyQualifiedName: "organization/p/dev" },
      runtime: { language: "fake", version: "1.0" },
      dependencies: [{ name: "lib" }],
      errors: [],
    });
  });

  test("a create that was cut off is adopted or forgotten", async () => {
    const { stack } = await deployed();
    const { deployment } = await purlin.exportState(stack);
    const { id, ...b } = deployment.resources.at(-1);
    const pending = ["c", "d"].map((name) => ({ type: "creating", resource: { ...b, urn: urnOf(name) } }));
    await purlin.editState(stack, "Cut off", (state) => ({ ...state, pending_operations: pending }));
    expect(await purlin.listPendingCreates(stack)).toMatchObject([{ urn: urnOf("c") }, { urn: urnOf("d") }]);
    await purlin.settlePendingCreates(stack, { adopt: [[urnOf("c"), "c-1"]], forget: "rest" });
    expect([await purlin.listPendingCreates(stack), (await purlin.getResource(stack, "c")).id]).toEqual([[], "c-1"]);
  });
});

test("a new project gets its first stack and its config, and nothing is written when that is refused", async () => {
  const { project, workspace } = await withStack();
  project.write(
    "../starter/Pulumi.yaml",
    "# Kept\nname: ${PROJECT}\nruntime: fake\ntemplate:\n  config:\n    size: {default: 3}\n    key: {secret: true}\n",
  );
  await expect(purlin.createProject(workspace, "../starter")).rejects.toMatchObject({ code: "DIRECTORY_NOT_EMPTY" });
  await expect(purlin.createPolicyPack(workspace, "python")).rejects.toMatchObject({ code: "DIRECTORY_NOT_EMPTY" });
  const options = {
    dir: "../made",
    offline: true,
    description: "Mine",
    config: ["key=hush-hush"],
    runtimeOptions: ["fast=true"],
  };
  await expect(purlin.createProject(workspace, "../starter", { ...options, name: "p" })).rejects.toMatchObject({
    code: "STACK_EXISTS",
  });
  expect(existsSync(join(project.root, "made"))).toBe(false);
  const { directory: cwd } = await purlin.createProject(workspace, "../starter", { ...options, name: "007" });
  expect(project.read("../made/Pulumi.yaml")).toBe(
    '# Kept\nname: "007"\nruntime:\n  name: fake\n  options:\n    fast: true\ndescription: Mine\n',
  );
  expect(await purlin.listConfig(await purlin.openStack(await project.open({}, { cwd })))).toEqual({
    "007:key": { secret: true },
    "007:size": { value: "3", secret: false },
  });
});
