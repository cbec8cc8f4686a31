// Encrypted state, recipients, recovery keys and rotation, on the real engine and file backend.
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { SIGNATURE_KEY, SIGNATURES } from "@purlin/model";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { Project, purlin, THING } from "./project.js";

const SECRET = { [SIGNATURE_KEY]: SIGNATURES.secret, value: "hush-hush" };
const STACK_FILE = "Pulumi.dev.yaml";

async function person() {
  const identity = await generateX25519Identity();
  return { env: { PURLIN_AGE_KEY: identity }, recipient: await identityToRecipient(identity) };
}
const [alice, bob, carol] = await Promise.all([person(), person(), person()]);

/** A stack with a secret in its config, its state and its history. `open` starts afresh, as another command does. */
async function deployed(options: Parameters<typeof purlin.createStack>[2] = {}, env = {}) {
  const project = await Project.create();
  Object.assign(project.env, env);
  const open = async (more: Record<string, string> = {}, name = "dev") =>
    purlin.openStack(await project.open(more), name);
  const stack = await purlin.createStack(await project.open(), "dev", options);
  await purlin.setConfig(stack, "token", "hush-hush", { secret: true });
  project.program = async (declare) => (
    await declare("database", { host: "db.internal", password: SECRET }),
    { password: SECRET }
  );
  await purlin.up(stack);
  return { project, stack, open };
}

/** The files of the store that hold `text`. */
function filesWith({ root }: Project, text: string): string[] {
  return readdirSync(join(root, "state"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => {
      const data = readFileSync(path);
      return (data[0] === 0x1f ? gunzipSync(data) : data).includes(text);
    });
}

const plaintextIn = (project: Project) =>
  ["database", "db.internal", THING, "token"].flatMap((text) => filesWith(project, text));
const keyLineOf = (project: Project) => /^(?:encryptionsalt|encryptedkey): (\S+)/m.exec(project.read(STACK_FILE))![1]!;
const ciphertextOf = (project: Project) => /secure: (\S+)/.exec(project.read(STACK_FILE))![1]!;

/** The secret has to be readable in the config, the state, and each kind of history. */
async function expectAllOpen(stack: Awaited<ReturnType<typeof purlin.openStack>>) {
  const history = await purlin.listHistory(stack, { showSecrets: true, pageSize: 0 });
  const { deployment } = await purlin.exportState(stack, { version: 1, showSecrets: true });
  const { steps, stateAfter } = await purlin.replayUpdate(stack, 1);
  const replayed = await purlin
    .importState(stack, stateAfter(steps.length), { confirm: () => Promise.reject(new Error("opens")) })
    .catch(({ message }) => message);
  expect([
    (await purlin.getConfig(stack, "token")).value,
    (await purlin.getOutputs(stack, { showSecrets: true })).password,
    history.at(-1)!.config["p:token"]!.value,
    JSON.stringify(deployment).includes("hush-hush"),
    replayed,
  ]).toEqual(["hush-hush", "hush-hush", "hush-hush", true, "opens"]);
}

test("encrypting hides the state and its history, all goes on working, and decrypting undoes it", async () => {
  const { project, stack, open } = await deployed();
  expect(plaintextIn(project)).not.toEqual([]);
  expect(await purlin.encryptStack(stack)).toEqual({ converted: 5, unconverted: [] });
  expect(await purlin.encryptStack(stack)).toEqual({ converted: 0, unconverted: [] });
  await purlin.up(await open(), { expectNoChanges: true });
  await purlin.restoreVersion(stack, 1);
  await expectAllOpen(await open());
  const renamed = await purlin.renameStack(stack, "prod");
  expect(await purlin.diffVersions(renamed, 1, 3)).toEqual([]);
  expect(plaintextIn(project)).toEqual([]);

  const stranger = await open({ PULUMI_CONFIG_PASSPHRASE: "wrong" }, "prod");
  expect(await purlin.listStacks(stranger.workspace)).toMatchObject([{ name: "prod", resourceCount: 3 }]);
  await expect(purlin.getOutputs(stranger)).rejects.toMatchObject({
    code: "PASSPHRASE_WRONG",
    message: expect.stringContaining("p/prod"),
  });
  await expect(purlin.removeStack(stranger, { force: true })).rejects.toMatchObject({ code: "PASSPHRASE_WRONG" });

  await purlin.decryptStack(renamed);
  expect([filesWith(project, "purlinEncrypted"), filesWith(project, "hush-hush")]).toEqual([[], []]);
  expect(await purlin.getOutputs(stranger)).toEqual({ password: "[secret]" });
});

describe.each([false, true])("with encryptState %s", (encryptState) => {
  test("a new passphrase opens all history, and nothing is left under the old one", async () => {
    const { project, stack, open } = await deployed({ encryptState });
    const salt = keyLineOf(project);
    await purlin.changeSecretsProvider(stack, "passphrase", async () => "battery staple");
    expect([filesWith(project, salt), project.notices]).toEqual([[], []]);
    await expectAllOpen(await open({ PULUMI_CONFIG_PASSPHRASE: "battery staple" }));
    await expect(purlin.exportState(await open(), { version: 1, showSecrets: true })).rejects.toMatchObject({
      code: "PASSPHRASE_WRONG",
    });
  });

  test("a rotation that was cut off between an update's record and its checkpoint is finished by the next", async () => {
    const { project, stack, open } = await deployed({ encryptState });
    const [salt, [checkpoint]] = [
      keyLineOf(project),
      filesWith(project, "").filter((path) => path.includes(".checkpoint.")),
    ];
    const before = readFileSync(checkpoint);
    await purlin.changeSecretsProvider(stack, "passphrase", async () => "second");
    writeFileSync(checkpoint, before);
    await purlin.changeSecretsProvider(await open(), "passphrase", async () => "second");
    expect([filesWith(project, salt), project.notices]).toEqual([[], []]);
    await expectAllOpen(await open({ PULUMI_CONFIG_PASSPHRASE: "second" }));
  });

  test("history that keepHistory has left is named while its key is missing, and converted once it is given", async () => {
    const { project, stack, open } = await deployed({ encryptState });
    const salt = keyLineOf(project);
    await purlin.changeSecretsProvider(stack, "passphrase", async () => "second", { keepHistory: true });
    await purlin.exportState(await open(), { version: 1, showSecrets: true });
    const history = await purlin.listHistory(await open({ PULUMI_CONFIG_PASSPHRASE: "second" }));
    expect(history.map(({ kind }) => kind)).toEqual(["import", encryptState ? "unknown" : "update"]);
    await purlin.changeSecretsProvider(
      await open({ PULUMI_CONFIG_PASSPHRASE: "second" }),
      "passphrase",
      async () => "third",
    );
    expect(project.notices).toEqual([expect.stringMatching(/stay under the key that they had.*incorrect passphrase/s)]);
    await purlin.changeSecretsProvider(await open(), "passphrase", async () => "third");
    expect(filesWith(project, salt)).toEqual([]);
    await expectAllOpen(await open({ PULUMI_CONFIG_PASSPHRASE: "third" }));
  });

  test("an added recipient opens everything, and a removed one nothing, even through an old stack file", async () => {
    const { project, stack, open } = await deployed(
      { encryptState, secretsProvider: `age://${alice.recipient}` },
      alice.env,
    );
    const ciphertext = ciphertextOf(project);
    await expect(purlin.getOutputs(await open(bob.env), { showSecrets: true })).rejects.toMatchObject({
      code: "AGE_KEY_WRONG",
    });
    await purlin.addRecipients(stack, [bob.recipient]);
    expect([await purlin.listRecipients(stack), ciphertextOf(project)]).toEqual([
      [alice.recipient, bob.recipient],
      ciphertext,
    ]);
    await expectAllOpen(await open(bob.env));

    const before = project.read(STACK_FILE);
    await purlin.removeRecipients(await open(), [bob.recipient]);
    expect(filesWith(project, bob.recipient)).toEqual([]);
    await expectAllOpen(await open());
    await expect(purlin.removeRecipients(stack, [bob.recipient])).rejects.toThrow("is not among the recipients");
    await expect(purlin.removeRecipients(stack, [alice.recipient])).rejects.toThrow("the last recipient");

    // The key that Bob may have kept does not open the new ciphertext.
    project.write(STACK_FILE, before.replace(ciphertext, ciphertextOf(project)));
    await expect(purlin.getConfig(await open(bob.env), "token")).rejects.toMatchObject({ code: "DECRYPT_FAILED" });
    project.write(STACK_FILE, before);
    await expect(purlin.up(await open())).rejects.toMatchObject({ code: "STATE_KEY_MISMATCH" });
    await expect(purlin.addRecipients(await open(), [carol.recipient])).rejects.toMatchObject({
      code: "STATE_KEY_MISMATCH",
    });
    expect(filesWith(project, bob.recipient)).toEqual([]);
  });

  test("a recovery key opens a stack whose passphrase is lost, until it is removed", async () => {
    const { project, stack, open } = await deployed({ encryptState });
    await purlin.setRecoveryKey(stack, `age://${carol.recipient}`);
    await purlin.up(await open(), { expectNoChanges: true });
    const lost = { PULUMI_CONFIG_PASSPHRASE: "forgotten", ...carol.env };
    await expectAllOpen(await open(lost));
    expect(project.notices).toEqual([expect.stringContaining("the recovery key is used")]);
    // That would put the stack under the passphrase "forgotten".
    await expect(purlin.removeRecoveryKey(await open(lost))).rejects.toMatchObject({ code: "PASSPHRASE_WRONG" });

    await purlin.changeSecretsProvider(await open(lost), "passphrase", async () => "new");
    expect(await purlin.getRecoveryKey(stack)).toBe(`age://${carol.recipient}`);
    await expectAllOpen(await open(lost));
    const [ciphertext, before] = [ciphertextOf(project), project.read(STACK_FILE)];
    await purlin.removeRecoveryKey(await open({ PULUMI_CONFIG_PASSPHRASE: "new" }));
    expect([
      filesWith(project, carol.recipient),
      project.read(STACK_FILE).includes("recovery"),
      ciphertextOf(project) === ciphertext,
    ]).toEqual([[], false, false]);
    await expectAllOpen(await open({ PULUMI_CONFIG_PASSPHRASE: "new" }));
    project.write(STACK_FILE, before);
    await expect(purlin.up(await open({ PULUMI_CONFIG_PASSPHRASE: "new" }))).rejects.toMatchObject({
      code: "STATE_KEY_MISMATCH",
    });
  });
});

test("state that a stranger has encrypted for the recipients gets no update, no plan and no history", async () => {
  const { project, open } = await deployed(
    { encryptState: true, secretsProvider: `age://${alice.recipient}` },
    alice.env,
  );
  const forged = await deployed(
    { encryptState: true, secretsProvider: `age://${alice.recipient},${bob.recipient}` },
    bob.env,
  );
  for (const folder of ["stacks", "purlin/journals"])
    cpSync(join(forged.project.root, "state/.pulumi", folder), join(project.root, "state/.pulumi", folder), {
      recursive: true,
    });
  const stack = await open();
  const plan = () => purlin.preview(stack, { generatePlan: true });
  const operations = [purlin.up, purlin.encryptStack, plan, () => purlin.addRecipients(stack, [carol.recipient])];
  for (const operation of operations)
    await expect(operation(stack)).rejects.toMatchObject({ code: "STATE_KEY_MISMATCH" });
  await expect(purlin.exportState(await open(bob.env), { version: 1 })).rejects.toMatchObject({
    code: "AGE_KEY_WRONG",
  });
});

test("recipients can remove themselves", async () => {
  const { project, open } = await deployed(
    { encryptState: true, secretsProvider: `age://${alice.recipient},${bob.recipient}` },
    alice.env,
  );
  await purlin.removeRecipients(await open(), [alice.recipient]);
  expect([filesWith(project, alice.recipient), project.notices]).toEqual([[], []]);
  await expectAllOpen(await open(bob.env));
});

test("a project that requires encryption refuses plaintext, and encrypts its new stacks", async () => {
  const { project, open } = await deployed();
  project.write("Pulumi.yaml", "name: p\nruntime: fake\nrequireEncryptedState: true\n");
  const stack = await open();
  const refused = [purlin.up, purlin.preview, purlin.getOutputs, purlin.exportState, purlin.decryptStack];
  for (const operation of refused)
    await expect(operation(stack)).rejects.toMatchObject({ code: "ENCRYPTION_REQUIRED" });
  await expect(purlin.up(await open({}, "absent"))).rejects.toMatchObject({ code: "STACK_NOT_FOUND" });
  await purlin.encryptStack(stack);
  await purlin.up(await purlin.createStack(stack.workspace, "other"));
  await purlin.up(stack, { expectNoChanges: true });
  expect(plaintextIn(project)).toEqual([]);
  project.write("Pulumi.yaml", "name: p\nrequireEncryptedState: always\n");
  await expect(open()).rejects.toThrow(/Pulumi.yaml:2.*true or false/);
});

test("a plan is encrypted, still enforced, and fits only its stack", async () => {
  const { project, stack } = await deployed();
  const { planJson: earlier } = await purlin.preview(stack, { generatePlan: true });
  await purlin.encryptStack(stack);
  await expect(purlin.up(stack, { planJson: earlier })).rejects.toThrow("the plan is in plaintext");
  const set = JSON.stringify({ purlinPlanSet: 1, stacks: { "p/dev": JSON.parse(earlier), "q/dev": null } });
  const inSet = JSON.stringify(JSON.parse(await purlin.encryptPlan(stack, set)).stacks["p/dev"]);
  const { planJson } = await purlin.preview(stack, { generatePlan: true });
  for (const plan of [planJson, inSet, await purlin.encryptPlan(stack, earlier)]) {
    expect(Buffer.from(JSON.parse(plan).data, "base64").includes("database")).toBe(false);
    await purlin.preview(stack, { planJson: plan });
  }
  const other = await purlin.createStack(stack.workspace, "other", { encryptState: true });
  await expect(purlin.up(other, { planJson })).rejects.toThrow(/should be the plan of "organization\/p\/other"/);
  await expect(purlin.up(stack, { planJson: planJson.replace(/.{8}"\n/, '"\n') })).rejects.toThrow(
    "the plan is cut off",
  );
  project.program = (declare) => declare("unplanned");
  await expect(purlin.up(stack, { planJson })).rejects.toMatchObject({ cause: { code: "PLAN_VIOLATED" } });
  expect([...project.objects.keys()]).toEqual(["database"]);
});

test("a move asks for each stack's passphrase, and a migrated copy is encrypted too", async () => {
  const { project, stack } = await deployed({ encryptState: true });
  await purlin.createStack(await project.open({ PULUMI_CONFIG_PASSPHRASE: "theirs" }), "other", { encryptState: true });
  const { PULUMI_CONFIG_PASSPHRASE: own, ...env } = project.env;
  const askPassphrase = async (_: string, name?: string) => (name ? "theirs" : own);
  const workspace = await project.open({}, { env, askPassphrase });
  const [source, destination] = [await purlin.openStack(workspace, "dev"), await purlin.openStack(workspace, "other")];
  await purlin.moveResources(source, destination, ["database"]);
  expect((await purlin.getResource(destination, "database")).id).toBe("database");

  await purlin.up(stack);
  const elsewhere = await project.open({ PULUMI_BACKEND_URL: `file://${project.root}/state/elsewhere` });
  const copy = await purlin.migrateStack(elsewhere, project.env.PULUMI_BACKEND_URL!, "dev");
  await purlin.up(copy, { expectNoChanges: true });
  expect(plaintextIn(project)).toEqual([]);
});

test("an environment's recipients are added under the same key, and removed with a new one", async () => {
  const project = await Project.create();
  const as = (who: typeof alice) => project.open(who.env);
  const secretFor = async (who: typeof alice) =>
    (await purlin.readEnvironment(await as(who), "shop/dev", { showSecrets: true })).text;
  const definition = "values:\n  token:\n    fn::secret: hush-hush\n";
  const path = await purlin.createEnvironment(await as(alice), "shop/dev", {
    definition,
    secretsProvider: `age://${alice.recipient}`,
  });
  const ciphertext = /ciphertext: \S+/.exec(project.read(path))![0];
  await expect(secretFor(bob)).rejects.toThrow("is not that of any of");
  await purlin.addEnvironmentRecipients(await as(alice), "shop/dev", [bob.recipient]);
  expect([project.read(path).includes(ciphertext), await secretFor(bob)]).toEqual([
    true,
    expect.stringContaining("hush-hush"),
  ]);
  await purlin.removeEnvironmentRecipients(await as(bob), "shop/dev", [alice.recipient]);
  expect([project.read(path).includes(ciphertext), await secretFor(bob)]).toEqual([
    false,
    expect.stringContaining("hush-hush"),
  ]);
  expect(await purlin.listEnvironmentRecipients(await as(bob), "shop/dev")).toEqual([bob.recipient]);
  await expect(secretFor(alice)).rejects.toThrow("is not that of any of");
});
