import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Keyring } from "../src/index.js";
import { passphraseFrom } from "../src/passphrase.js";

const keyring = (env: Record<string, string>) => new Keyring({ env, cwd: "/" });

test("a secret opens with its passphrase alone, and not once it is altered", async () => {
  const { provider, encrypt } = await keyring({ PULUMI_CONFIG_PASSPHRASE: "" }).create("passphrase");
  const ciphertexts = await encrypt(["", "pässword"]);
  const reopened = keyring({ PULUMI_CONFIG_PASSPHRASE: "", PULUMI_CONFIG_PASSPHRASE_FILE: "/no/such/file" }).open(
    provider,
  );
  expect(await reopened.decrypt(ciphertexts)).toEqual(["", "pässword"]);
  await expect(reopened.decrypt([ciphertexts[1]!.replace(/:(?=[^:]*$)/, ":AAAA")])).rejects.toMatchObject({
    code: "DECRYPT_FAILED",
  });
  await expect(keyring({ PULUMI_CONFIG_PASSPHRASE: " " }).open(provider).unlock()).rejects.toMatchObject({
    code: "PASSPHRASE_WRONG",
  });
  await expect(keyring({}).open(provider).unlock()).rejects.toMatchObject({ code: "PASSPHRASE_MISSING" });
});

test.each(["rot13://key", "awskms://key?regoin=x", "passphrse"])("%s is refused", async (kind) => {
  await expect(keyring({}).create(kind)).rejects.toMatchObject({ code: "SECRETS_PROVIDER_INVALID" });
});

test("a passphrase is asked for once, a file's is trimmed, and another may be tried", async () => {
  const asked: string[] = [];
  const asking = () =>
    new Keyring({ env: {}, cwd: "/", askPassphrase: async (purpose) => (asked.push(purpose), "open") });
  const { provider } = await asking().create("passphrase");
  const second = asking();
  await Promise.all([second.open(provider).unlock(), second.open(provider).unlock()]);
  expect([asked, second.hasPassphrase]).toEqual([["new", "unlock"], false]);

  const cwd = mkdtempSync(join(tmpdir(), "purlin-secrets-"));
  const env = { PULUMI_CONFIG_PASSPHRASE_FILE: "passphrase.txt" };
  try {
    await expect(passphraseFrom(env, cwd)).rejects.toMatchObject({ code: "PASSPHRASE_MISSING" });
    writeFileSync(join(cwd, "passphrase.txt"), " open\r\n");
    expect(await passphraseFrom(env, cwd)).toBe("open");
  } finally {
    rmSync(cwd, { recursive: true });
  }
  await expect(keyring({ PULUMI_CONFIG_PASSPHRASE: "old" }).open(provider, "open").unlock()).resolves.toBeUndefined();
});

test("a server's key is reached only for a secret", async () => {
  const state = { url: "http://127.0.0.1", owner: "o", project: "p", stack: "s" };
  const opened: unknown[] = [];
  const mark = (sign: string) => async (texts: readonly string[]) => texts.map((text) => sign + text);
  const openService = async (key: unknown) => (opened.push(key), { encrypt: mark("+"), decrypt: mark("-") });
  const manager = new Keyring({ env: {}, cwd: "/", openService }).open({ type: "service", state });
  expect([await manager.encrypt([]), opened.length]).toEqual([[], 0]);
  expect([await manager.encrypt(["a"]), await manager.decrypt(["b"]), opened[0]]).toEqual([["+a"], ["-b"], state]);
});

test.each([{ type: "passphrase", state: { salt: "v1:cut" } }, { type: "cloud", state: {} }, { type: "other" }])(
  "the stored key %j is refused",
  async (provider) => {
    await expect(
      keyring({ PULUMI_CONFIG_PASSPHRASE: "" })
        .open(provider as never)
        .unlock(),
    ).rejects.toMatchObject({
      code: "SECRETS_PROVIDER_INVALID",
    });
  },
);
