import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, faults, filesUnder, removeSandboxes, Sandbox, urnOf } from "../support/sandbox.js";

afterAll(removeSandboxes);

const TWO = `const a = new Thing("a", { key: pulumi.secret("hush-hush") }); new Thing("b", { from: a.computed });`;

test("the next command after a crash says what it found, and needs no unlock", async () => {
  const box = (await Sandbox.create()).program(TWO);
  await box.run("up --skip-preview", faults({ "Create b": "kill-engine" }));
  const stored = () => filesUnder(box.state).map((path) => [path, readFileSync(path, "utf8")]);
  const before = stored();
  expect((await box.ok("preview")).all).toContain(`the create of ${urnOf("b")} was cut off`);
  expect((await box.resource("a")).id).toBe("a-1");
  expect(stored()).toEqual(before);
  expect((await box.ok(`refresh --skip-preview --import-pending-creates ${urnOf("b")} b-1`)).stderr).toMatch(
    /did not finish. Recovered \d+ entries[^]*in doubt: creating .*::b/,
  );
  expect(await box.up()).toEqual([]);
  expect(JSON.parse((await box.ok("stack history --json")).stdout).at(-1)).toMatchObject({
    version: 1,
    kind: "update",
    result: "failed",
  });
});

test("a damaged journal stops updates, and can be exported and repaired", async () => {
  const box = (await Sandbox.create()).program(TWO);
  await box.run("up --skip-preview", faults({ "Create b": "kill-engine" }));
  const last = filesUnder(join(box.state, ".pulumi/purlin/journals"))
    .filter((path) => /\d$/.test(path))
    .sort()
    .at(-1)!;
  writeFileSync(last, readFileSync(last, "utf8").replace("creating", "cheating"));
  expect(await box.fails("up --yes")).toContain("is damaged or missing");
  expect((await box.export()).resources?.at(-1)?.id).toBe("a-1");
  await box.ok("state repair --yes");
  expect(await box.up()).toEqual(["Create b"]);
});

test("a lock shows its holder, can be waited for, and can be cancelled", async () => {
  const box = (await Sandbox.create()).program(
    `new Thing("a"); new Promise(function wait(go) { require("fs").existsSync("go") ? go() : setTimeout(wait, 20, go); }).then(() => new Thing("b"));`,
  );
  const holder = box.start("up --skip-preview");
  await eventually(() => box.objects().length > 0, "the holder is at work");
  expect(await box.fails("destroy --yes")).toMatch(
    new RegExp(`the stack is currently locked by[^]*pid ${holder.child.pid}`),
  );
  const locks = join(box.state, ".pulumi/locks/organization/p/dev");
  const lastTried = statSync(locks).mtimeMs;
  const impatient = box.start("up --yes --wait-for-lock 2m");
  await eventually(() => statSync(locks).mtimeMs > lastTried, "it has tried the lock");
  impatient.child.kill("SIGINT");
  expect((await impatient.done).code).toBe(8);
  const waiter = box.start("state protect a --yes --wait-for-lock 2m");
  expect(await box.fails("cancel", { code: 2 })).toContain(`pid ${holder.child.pid}`);
  await box.ok("cancel --yes");
  box.write("go", "");
  expect(await holder.done).toMatchObject({ code: 1, all: expect.stringContaining("no longer holds the stack") });
  expect((await waiter.done).code).toBe(0);
  expect(box.objects()).toEqual(["a-1"]);
});

test("history can be listed, compared, replayed, restored and pruned", async () => {
  const box = await Sandbox.create();
  await box.up(`new Thing("a", { size: 1, key: pulumi.secret("same") });`, "--message first");
  await box.up(`new Thing("a", { size: 2, key: pulumi.secret("same") }); new Thing("b");`);
  expect(JSON.parse((await box.ok("stack history --json")).stdout)).toMatchObject([
    { version: 2, resourceChanges: { update: 1, create: 1 } },
    { version: 1, message: "first" },
  ]);
  const diff = (await box.ok("stack diff 1 2")).stdout;
  expect(diff).toContain("~ inputs.size: 1 => 2");
  expect(diff).not.toContain("key");

  const steps = JSON.parse((await box.ok("stack replay 2 --json")).stdout);
  const { step } = steps.find(({ action }) => action === "began creating");
  expect(
    JSON.parse((await box.ok(`stack replay 2 --step ${step}`)).stdout).deployment.pending_operations,
  ).toContainEqual(expect.objectContaining({ type: "creating" }));
  expect((await box.ok("stack restore 1 --yes")).stdout).toContain("no object was created, changed or deleted");
  expect([(await box.export()).resources?.length, box.objects()]).toEqual([3, ["a-1", "b-1"]]);

  await box.ok("stack prune --keep 2 --yes");
  expect((await box.export("--version 2")).resources).toHaveLength(4);
  expect(await box.fails("stack export --version 1")).toContain("it has 2 to 3");
});

test("surgery shows its effect, verifies, and keeps a backup", async () => {
  const box = await Sandbox.create({ PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true" });
  await box.up(TWO);
  await box.fails("state delete b", { code: 2 });
  expect(await box.fails("state delete a --yes")).toContain("--target-dependents");
  expect((await box.ok(`state rename a ${urnOf("first")} --yes`)).stdout).toContain(`+ ${urnOf("first")}`);
  expect((await box.resource("b")).dependencies).toEqual([urnOf("first")]);
  expect(readFileSync(filesUnder(join(box.state, ".pulumi/backups"))[0]!, "utf8")).toContain(urnOf("a"));

  expect(
    await box.fails("state edit --yes", { env: { TMPDIR: box.root, EDITOR: `sed -i '0,/::first/s//::lost/'` } }),
  ).toContain("is missing");
  expect((await box.ok("state edit --yes", { env: { EDITOR: "sed -i s/b-1/b-9/" } })).stdout).toContain(
    '~ id: "b-1" => "b-9"',
  );

  await box.ok("stack import", { input: (await box.ok("stack export --show-secrets")).stdout });
  expect(readFileSync(box.checkpoint, "utf8")).not.toContain("hush-hush");
  const exported = JSON.parse((await box.ok("stack export")).stdout);
  const foreign = JSON.stringify(exported).replaceAll("pulumi:dev::", "pulumi:prod::");
  exported.deployment.resources.reverse();
  for (const [input, message] of [
    [JSON.stringify(exported), "comes after it"],
    [foreign, "belongs to another stack"],
    ["{", "not valid JSON"],
    ['{"version":3}', "no deployment"],
  ]) {
    expect(await box.fails("stack import", { input })).toContain(message);
  }
  expect((await box.export()).resources?.at(-1)?.id).toBe("b-9");
  await box.ok("stack import --force", { input: JSON.stringify(exported) });
  expect(await box.fails("preview")).toContain("state repair");
  await box.ok("state repair --yes");
  await box.ok("state delete first --target-dependents --yes");
  expect([(await box.export()).resources?.length, box.objects()]).toEqual([2, ["a-1", "b-1"]]);
});

test("resources move to a stack with another key, but not while it is locked", async () => {
  const box = await Sandbox.create();
  await box.up(TWO);
  await box.ok("stack init other --no-select");
  const lock = join(box.state, ".pulumi/locks/organization/p/other/theirs.json");
  box.write(lock, '{"pid": 1, "username": "u", "hostname": "h", "timestamp": "2020-01-01T00:00:00Z"}');
  expect(await box.fails("state move a --dest other --yes")).toContain("with Pulumi, whose locks never expire");
  expect((await box.export()).resources).toHaveLength(4);
  await box.ok("cancel other --yes");
  await box.ok("state move a --dest other --yes");
  expect(await box.up(`new Thing("a", { key: pulumi.secret("hush-hush") });`, "--stack other")).toEqual([]);
  expect(await box.up(`new Thing("b", { from: "a-1" });`)).toEqual([]);
});

test("a stack is renamed, given a new key and migrated, and still has no changes", async () => {
  const box = await Sandbox.create();
  await box.ok("config set --secret key hush-hush");
  await box.up(`new Thing("a", { key: config.requireSecret("key") });`);
  await box.ok("stack rename prod");
  expect(readdirSync(box.project)).toContain("Pulumi.prod.yaml");
  await box.ok("stack change-secrets-provider passphrase", { input: " battery staple\r\nbattery staple\n" });
  expect(await box.fails("preview")).toContain("incorrect passphrase");
  box.env.PULUMI_CONFIG_PASSPHRASE = "battery staple";
  expect(JSON.parse((await box.ok("stack history --json")).stdout).map(({ kind }) => kind)).toEqual([
    "import",
    "rename",
    "update",
  ]);
  box.env.PULUMI_BACKEND_URL = `file://${box.root}/elsewhere`;
  await box.ok(`stack migrate file://${box.state} prod --yes`);
  expect(await box.up(undefined, "--expect-no-changes -s prod")).toEqual([]);
  await box.ok(`stack migrate file://${box.state} prod --target live --yes`);
  expect(await box.up(undefined, "--expect-no-changes -s live")).toEqual([]);
});

test("a stack reference reads the plain outputs of a stack whose key we lack", async () => {
  const box = await Sandbox.create();
  await box.up(`exports.plain = "open"; exports.hidden = pulumi.secret("hush-hush");`);
  box.env.PULUMI_CONFIG_PASSPHRASE = "another";
  await box.ok("stack init app");
  const { all } = await box
    .program(`exports.got = new pulumi.StackReference("organization/p/dev").getOutput("plain");`)
    .ok("up --skip-preview");
  expect(all).toContain(
    "secret outputs of the stack organization/p/dev cannot be decrypted, so nothing that uses them is deployed: hidden",
  );
  expect((await box.ok("stack output got")).stdout).toBe("open\n");
});

test("a name cannot lead outside the state folder", async () => {
  const box = new Sandbox();
  for (const name of ["..", "organization/../x", "organization/p/..", "a/b/c/d", "x\\..\\y", "%2e%2e"])
    expect(await box.fails(["stack", "init", name])).toMatch(/name of a/);
  expect(filesUnder(box.state)).toEqual([]);
});

test("a version 1 checkpoint in the legacy layout is refused, and then upgraded whole", async () => {
  const box = new Sandbox();
  const resources = [
    {
      urn: urnOf("p-dev", "pulumi:pulumi:Stack"),
      type: "pulumi:pulumi:Stack",
      custom: false,
      outputs: { kept: 1 },
      future: true,
    },
  ];
  mkdirSync(join(box.state, ".pulumi/stacks"), { recursive: true });
  writeFileSync(
    join(box.state, ".pulumi/stacks/dev.json"),
    JSON.stringify({ stack: "dev", latest: { resources, alsoNew: [1] } }),
  );
  expect(await box.fails("stack ls")).toContain("state upgrade");
  expect(
    (await box.ok("stack output kept --stack dev", { env: { PULUMI_DIY_BACKEND_IGNORE_DEPRECATION_ERROR: "true" } }))
      .stdout,
  ).toBe("1\n");
  await box.ok("state upgrade --yes");
  await box.up("exports.kept = 1;", "--stack dev");
  expect(await box.export("--stack dev")).toMatchObject({ resources, alsoNew: [1] });
});

test("state promote prints a snippet's code, removes the snippet, and protects its resource", async () => {
  const box = await Sandbox.create();
  const type = "pulumi:index:Stash";
  const deployment = {
    resources: [{ urn: `urn:pulumi:dev::p::${type}::s`, type, custom: true, id: "1", snippetID: "u1" }],
    snippets: [{ uuid: "u1", name: "s", type, code: "input = 1\n" }],
  };
  box.write("state.json", JSON.stringify({ version: 4, features: ["snippets-prototype"], deployment }));
  await box.ok("stack import --file state.json");
  expect(await box.fails("state promote other --yes")).toMatch(/no snippet "other", only these:[^]*"u1"/);
  expect((await box.ok("state promote s --yes")).stdout).toContain('new pulumi.Stash("s", { input: 1 })');
  const { resources, snippets = [] } = await box.export();
  expect([resources, snippets]).toEqual([[{ ...deployment.resources[0], snippetID: undefined, protect: true }], []]);
});
