// Encrypted state through the CLI: with the real age and the real Pulumi, and with kills in each conversion.
import { execFileSync } from "node:child_process";
import { createDecipheriv } from "node:crypto";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describeFaultSweep, ENCRYPTION_NAMES } from "../../packages/backend-diy/test/support/fault-sweep.js";
import { memoryStore } from "../../packages/backend-diy/test/support/memory-store.js";
import { asPeer } from "../support/peer.js";
import { IS_LONG, sampleNumber, sampleOf } from "../support/sample.js";
import { filesUnder, FIXTURES, removeSandboxes, type RunOptions, Sandbox } from "../support/sandbox.js";
import { TOOLS } from "../support/tool-paths.js";

afterAll(removeSandboxes);

const PROGRAM = `const db = new Thing("database", { host: "db.internal", key: config.requireSecret("key") });
exports.host = "db.internal"; exports.key = config.requireSecret("key");`;
const OUTPUTS = { host: "db.internal", key: "hush-hush" };

const run = (tool: string, args: string[], input?: Buffer) =>
  execFileSync(join(TOOLS, "sops/bin", tool), args, { input, stdio: "pipe" });

function keygen(box: Sandbox, name: string) {
  const file = join(box.root, `${name}.txt`);
  run("age-keygen", ["-o", file]);
  return { file, env: { PURLIN_AGE_KEY_FILE: file }, recipient: run("age-keygen", ["-y", file]).toString().trim() };
}

async function deploy(box: Sandbox, flags = ""): Promise<Sandbox> {
  await box.ok(`stack init dev ${flags}`.trim());
  await box.ok("config set --secret key hush-hush");
  await box.up(PROGRAM);
  return box;
}

function filesWith(box: Sandbox, pattern: RegExp): string[] {
  return filesUnder(box.state).filter((path) => {
    const data = readFileSync(path);
    return pattern.test((data[0] === 0x1f ? gunzipSync(data) : data).toString("latin1"));
  });
}
const PLAINTEXT = /database|db\.internal|test:index:Thing|urn:pulumi/;

const outputs = async (box: Sandbox, options?: RunOptions) =>
  JSON.parse((await box.ok("stack output --json --show-secrets", options)).stdout);

function openGcm(key: Buffer, nonce: string, sealed: Buffer, associated = Buffer.alloc(0)): Buffer {
  const decipher = createDecipheriv("aes-256-gcm", key, Buffer.from(nonce, "base64"));
  decipher.setAAD(associated).setAuthTag(sealed.subarray(-16));
  return Buffer.concat([decipher.update(sealed.subarray(0, -16)), decipher.final()]);
}

/** By the manual alone: the real age gives the stack's key, that gives the data key, and that the checkpoint. */
function decryptByHand(box: Sandbox, identityFile: string): string {
  const data = readFileSync(box.checkpoint);
  const line = data.subarray(0, data.indexOf("\n"));
  const { key, nonce } = JSON.parse(line.toString());
  const stackKey = run("age", ["-d", "-i", identityFile], Buffer.from(key.provider.state.encryptedkey, "base64"));
  const [, keyNonce, sealedKey] = key.wrapped.split(":");
  const dataKey = Buffer.from(openGcm(stackKey, keyNonce, Buffer.from(sealedKey, "base64")).toString(), "base64");
  return openGcm(dataKey, nonce, data.subarray(line.length + 66), line).toString();
}

test("keys from age-keygen work, and the real age unwraps the key for each recipient until they are removed", async () => {
  const box = new Sandbox({ PULUMI_CONFIG_PASSPHRASE: undefined });
  const [alice, bob] = [keygen(box, "alice"), keygen(box, "bob")];
  Object.assign(box.env, alice.env);
  await deploy(box, `--encrypt-state --secrets-provider age://${alice.recipient}`);
  expect(await box.fails("stack output", { env: { PURLIN_AGE_KEY_FILE: undefined } })).toContain(
    "Set PURLIN_AGE_KEY_FILE",
  );
  await box.ok(`stack recipient add ${bob.recipient}`);
  expect(JSON.parse((await box.ok("stack recipient ls --json")).stdout)).toEqual([alice.recipient, bob.recipient]);
  for (const { file } of [alice, bob]) expect(decryptByHand(box, file)).toContain("db.internal");

  expect((await box.ok(`stack recipient rm ${alice.recipient}`, bob)).stdout).toMatch(/git's history.*bucket keeps/);
  expect(() => decryptByHand(box, alice.file)).toThrow(/no identity matched/);
  // The backend and the engine in processes of their own.
  expect(await box.up(undefined, "--expect-no-changes", { env: { ...bob.env, PURLIN_ISOLATE: "1" } })).toEqual([]);
  expect([filesWith(box, PLAINTEXT), filesWith(box, new RegExp(alice.recipient))]).toEqual([[], []]);
});

test("Pulumi fails on an encrypted stack and changes nothing, and goes on once it is decrypted", async () => {
  const box = await deploy(new Sandbox());
  await box.ok(`stack recovery-key set age://${keygen(box, "safe").recipient}`);
  await box.ok("stack encrypt");
  const before = readFileSync(box.checkpoint);
  const commands = ["up --yes", "destroy --yes", "refresh --yes", "stack export", "stack output", "stack rm --yes"];
  for (const command of [...commands.map((each) => `${each} --stack dev`), "stack init dev"])
    expect([command, (await box.run(command, asPeer(box))).code]).not.toEqual([command, 0]);
  expect([readFileSync(box.checkpoint).equals(before), box.objects().length]).toEqual([true, 1]);

  await box.ok("stack decrypt");
  await box.ok("up --yes --expect-no-changes --stack dev", asPeer(box));
  expect(JSON.parse((await box.ok("stack history --json --stack dev", asPeer(box))).stdout)).toHaveLength(5);
  const recovering = { env: { PULUMI_CONFIG_PASSPHRASE: "lost", PURLIN_AGE_KEY_FILE: join(box.root, "safe.txt") } };
  expect((await box.ok("config get key", recovering)).stdout).toBe("hush-hush\n");
  expect(await outputs(box, recovering)).toEqual(OUTPUTS);

  // Rotation also reaches what Pulumi has written.
  const salt = /^encryptionsalt: v1:([^:]+)/m.exec(box.read("Pulumi.dev.yaml"))![1]!;
  const { stderr } = await box.ok("stack change-secrets-provider passphrase", { input: "battery staple\n" });
  expect([stderr.includes("stay under"), filesWith(box, new RegExp(salt.replaceAll("+", "\\+")))]).toEqual([false, []]);
  box.env.PULUMI_CONFIG_PASSPHRASE = "battery staple";
  expect((await box.ok("stack history --json --show-secrets --stack dev", asPeer(box))).stdout).toContain("hush-hush");
});

test("a reference reads an encrypted stack, and without its key fails and deletes nothing", async () => {
  const box = await deploy(new Sandbox(), "--encrypt-state");
  const theirs = { env: { PULUMI_CONFIG_PASSPHRASE: "theirs" } };
  await box.ok("stack init reader");
  const reading = `new Thing("app", { host: new pulumi.StackReference("organization/p/dev").getOutput("host") });`;
  await box.up(reading);
  expect((await box.resource("app")).inputs).toMatchObject({ host: "db.internal" });
  await box.ok("stack change-secrets-provider passphrase", { input: "theirs\n" });
  expect(await box.fails("up --yes", theirs)).toContain(
    "the encrypted state of p/dev cannot be opened: incorrect passphrase",
  );
  expect(box.mutations()).toEqual([]);
});

test("a checkpoint that is cut off is replaced with its encrypted backup", async () => {
  const box = await deploy(new Sandbox(), "--encrypt-state");
  writeFileSync(box.checkpoint, readFileSync(box.checkpoint).subarray(0, -1));
  expect(await box.fails("up --yes")).toMatch(/dev\.json of .* is cut off.*stack import --force/s);
  await box.ok(["stack", "import", "--force", "--file", filesUnder(join(box.state, ".pulumi/backups"))[0]!]);
  expect([await outputs(box), filesWith(box, PLAINTEXT)]).toEqual([OUTPUTS, []]);
});

const NEW = { env: { PULUMI_CONFIG_PASSPHRASE: "battery staple" } };
const ROTATE = "stack change-secrets-provider passphrase";
/** A conversion changes about 130 files. */
const KILL_STRIDE = IS_LONG ? 1 : 53;

const CONVERSIONS: [string, string, (salt: RegExp) => RegExp][] = [
  ["stack encrypt", "", () => PLAINTEXT],
  ["stack decrypt", "--encrypt-state", () => /purlinEncrypted/],
  [ROTATE, "", (salt: RegExp) => salt],
  [ROTATE, "--encrypt-state", (salt: RegExp) => new RegExp(`purlinEncrypted.*${salt.source}|${PLAINTEXT.source}`)],
];

test.each(sampleOf(CONVERSIONS, CONVERSIONS.length))(
  "after a SIGKILL of `%s` %s the stack opens, and the command finishes it",
  async (command, flags, remains) => {
    const box = await deploy(new Sandbox(), flags);
    const salt = new RegExp(
      /^encryptionsalt: v1:([^:]+)/m.exec(box.read("Pulumi.dev.yaml"))![1]!.replaceAll("+", "\\+"),
    );
    const [saved, config, input] = [join(box.root, "saved"), box.read("Pulumi.dev.yaml"), "battery staple\n"];
    cpSync(box.state, saved, { recursive: true });
    const preload = `--import=${join(FIXTURES, "kill-on-file-call.mjs")}`;
    let kills = 0;
    for (let call = 1 + (sampleNumber() % KILL_STRIDE); ; call += KILL_STRIDE, kills++) {
      rmSync(box.state, { recursive: true });
      cpSync(saved, box.state, { recursive: true });
      box.write("Pulumi.dev.yaml", config);
      const { code } = await box.run(command, {
        input,
        env: { NODE_OPTIONS: preload, KILL_ON_FILE_CALL: String(call) },
      });
      if (code !== null) return expect([code, kills > 0]).toEqual([0, true]);
      const opened = outputs(box).catch((error) => (command === ROTATE ? outputs(box, NEW) : Promise.reject(error)));
      expect([call, await opened]).toEqual([call, OUTPUTS]);
      expect([call, (await box.ok(command, { input })).stderr]).toEqual([
        call,
        expect.not.stringContaining("stay under"),
      ]);
      expect([call, filesWith(box, remains(salt))]).toEqual([call, []]);
      const first = await box.ok("stack export --version 1 --show-secrets", command === ROTATE ? NEW : {});
      expect(first.stdout).toContain("hush-hush");
    }
  },
  3_600_000,
);

describe("a bucket in memory", () => {
  const stride = IS_LONG ? 1 : 7;
  describeFaultSweep(async () => memoryStore(), stride, sampleNumber(), ENCRYPTION_NAMES);
});
