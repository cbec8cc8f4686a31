import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Shell } from "./session.js";

const CHANGE = "stack change-secrets-provider passphrase";
const [OLD, NEW] = ["correct horse", "battery staple"];

/** A stack with a secret in its config and in its state. */
async function deployed(program = `output "key" {\n  value = secret("hush-hush")\n}\n`) {
  const shell = new Shell();
  await shell.ok("stack init dev");
  await shell.ok("config set --secret key hush-hush");
  shell.program({}, program);
  await shell.ok("up --skip-preview");
  return Object.assign(shell, {
    under: (passphrase: string) => ((shell.env.PULUMI_CONFIG_PASSPHRASE = passphrase), shell),
  });
}

async function expectReadable(shell: Shell) {
  for (const command of ["config get key", "stack output key --show-secrets"])
    expect(await shell.ok(command)).toBe("hush-hush\n");
}

test.each([
  [`${NEW}\n${NEW}\n`, NEW],
  [` ${NEW} \r\n`, NEW],
  [NEW, NEW],
  ["\n", ""],
])("the new passphrase in %j is %j", async (input, passphrase) => {
  const shell = await deployed();
  expect(await shell.fails(CHANGE)).toContain("the new passphrase is missing");
  await shell.ok(CHANGE, { input });
  await expectReadable(shell.under(passphrase));
});

test("state from before a change of key comes under the current key, or is refused", async () => {
  const shell = await deployed();
  const input = await shell.ok("stack export");
  const keyOfState = async () => (await shell.json("stack export")).deployment.secrets_providers;
  await shell.ok(`${CHANGE} --keep-history`, { input: OLD });
  const key = await keyOfState();
  for (const command of ["stack restore 1 --yes", "stack import"]) {
    await shell.ok(command, { input });
    expect(await keyOfState()).toEqual(key);
    await expectReadable(shell);
  }

  await shell.ok(`${CHANGE} --keep-history`, { input: NEW });
  for (const passphrase of [OLD, NEW])
    for (const command of ["stack restore 1 --yes", "stack import"])
      expect(await shell.under(passphrase).fails(command, 1, { input })).toContain("stack export --show-secrets");
  await expectReadable(shell);
  expect(await shell.run("stack diff 1")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("secrets are not compared"),
  });
  const plain = await shell.under(OLD).ok("stack export --version 1 --show-secrets");
  await shell.under(NEW).ok("stack import", { input: plain });
  await expectReadable(shell);
});

test("a change of passphrase that reached only the stack file is finished by running it again", async () => {
  const shell = await deployed();
  const [state, copy] = [join(shell.home, ".pulumi"), join(shell.home, "copy")];
  cpSync(state, copy, { recursive: true });
  await shell.ok(CHANGE, { input: NEW });
  rmSync(state, { recursive: true });
  cpSync(copy, state, { recursive: true });
  await shell.ok(CHANGE, { input: NEW });
  await expectReadable(shell.under(NEW));
});

test("an ID that holds a secret is masked by each command that shows it, unless secrets are asked for", async () => {
  const shell = await deployed(
    `resource "a" "test:index:Thing" {\n  text = secret("in-the-id")\n}\noutput "id" {\n  value = a.id\n}\n`,
  );
  for (const command of ["stack --show-ids", "stack output", "state get a", "preview --json"]) {
    expect(await shell.ok(command)).not.toContain("in-the-id");
    if (!command.startsWith("preview")) expect(await shell.ok(`${command} --show-secrets`)).toContain("in-the-id");
  }
});

test("a move between two projects names both stacks, and the one whose passphrase is wrong", async () => {
  const shell = new Shell();
  shell.write("../q/Pulumi.yaml", "name: q\nruntime: pcl\n");
  await shell.ok("stack init dev");
  await shell.ok("config set --secret key hush-hush");
  shell.program({}, `resource "a" "test:index:Thing" {\n  text = secret("hush-hush")\n}\n`);
  await shell.ok("up --skip-preview");
  shell.env.PULUMI_CONFIG_PASSPHRASE = NEW;
  await shell.ok("stack init dev --cwd ../q");
  await shell.ok("stack init prod --no-select");

  const move = "state move a --source organization/p/dev --dest organization/q/dev --yes";
  expect(await shell.fails(move)).toContain("the secrets of organization/p/dev: incorrect passphrase");
  shell.env.PULUMI_CONFIG_PASSPHRASE = OLD;
  expect(await shell.fails(move)).toContain("the secrets of organization/q/dev: incorrect passphrase");
  expect(await shell.fails("config cp --dest prod")).toContain("the secrets of organization/p/prod: incorrect");

  delete shell.env.PULUMI_CONFIG_PASSPHRASE;
  const { stdout, stderr } = await shell.run(move, { keys: [`${OLD}\r`, `${NEW}\r`] });
  expect(stderr).toContain("Enter the passphrase of organization/q/dev:");
  expect(stdout).toMatch(/^In organization\/p\/dev:\n[^]*^In organization\/q\/dev:\n[^]*^Moved from/m);
  shell.env.PULUMI_CONFIG_PASSPHRASE = NEW;
  expect(await shell.ok("stack export --show-secrets --cwd ../q")).toContain("hush-hush");
});
