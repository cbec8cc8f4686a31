import { cpSync, rmSync } from "node:fs";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";

afterAll(removeSandboxes);

const OLD = { env: { PULUMI_CONFIG_PASSPHRASE: "correct horse" } };

async function deployed(): Promise<Sandbox> {
  const box = await Sandbox.create();
  await box.ok("config set --secret key hush-hush");
  await box.up(`new Thing("a", { key: config.requireSecret("key") });`);
  return box;
}

async function changeKey(box: Sandbox, passphrase: string): Promise<void> {
  await box.ok("stack change-secrets-provider passphrase", { input: `${passphrase}\n` });
  box.env.PULUMI_CONFIG_PASSPHRASE = passphrase;
}

test("state from before a change of key comes under the current key, or is refused", async () => {
  const box = await deployed();
  const { stdout: exported } = await box.ok("stack export");
  await changeKey(box, "correct horse");
  const { secrets_providers: key } = await box.export();
  await box.ok("stack restore 1 --yes");
  expect((await box.export()).secrets_providers).toEqual(key);

  await changeKey(box, "battery staple");
  for (const passphrase of [{}, OLD]) {
    expect(await box.fails("stack restore 1 --yes", passphrase)).toContain("stack export --show-secrets");
    expect(await box.fails("stack import", { ...passphrase, input: exported })).toContain("under another key");
  }
  expect((await box.ok("stack diff 1")).stderr).toContain("secrets are not compared");
  await box.ok("stack import", { input: (await box.ok("stack export --version 1 --show-secrets", OLD)).stdout });
  await box.ok("preview --expect-no-changes");
});

test("a change of passphrase that reached only the stack file is finished by running it again", async () => {
  const box = await deployed();
  cpSync(box.state, `${box.state}.before`, { recursive: true });
  await box.ok("stack change-secrets-provider passphrase", { input: "battery staple\n" });
  rmSync(box.state, { recursive: true });
  cpSync(`${box.state}.before`, box.state, { recursive: true });
  await changeKey(box, "battery staple");
  await box.ok("preview --expect-no-changes");
});

test("a secret ID is masked by each command that shows it, unless secrets are asked for", async () => {
  const box = await Sandbox.create();
  await box.up(`exports.id = new Thing("hush", {}, { additionalSecretOutputs: ["id"] }).id;`);
  for (const command of ["stack --show-ids", "stack output", "state get hush"]) {
    expect((await box.ok(command)).all).not.toContain("hush-1");
    expect((await box.ok(`${command} --show-secrets`)).all).toContain("hush-1");
  }
});
