import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import { Keyring } from "../src/index.js";

const cwd = mkdtempSync(join(tmpdir(), "purlin-age-"));
afterAll(() => rmSync(cwd, { recursive: true }));

const [identity, other] = await Promise.all([generateX25519Identity(), generateX25519Identity()]);
const [recipient, otherRecipient] = await Promise.all([identityToRecipient(identity), identityToRecipient(other)]);
const keyring = (env: Record<string, string> = {}) => new Keyring({ env, cwd });
const manager = await keyring({ PULUMI_CLOUD_SECRET_OVERRIDE: "hashivault://other" }).create(`age://${recipient}`);
const ciphertexts = await manager.encrypt(["hush"]);
const decrypt = (env: Record<string, string>, provider = manager.provider) =>
  keyring(env).open(provider).decrypt(ciphertexts);

const FILE = `# created: today\n# public key: ${otherRecipient}\n${other}\n\n${identity}\n`;

test.each([
  ["as age-keygen writes it", Buffer.from(FILE)],
  ["with a BOM and CRLF", Buffer.from(`\uFEFF${FILE.replaceAll("\n", "\r\n")}`)],
  ["in UTF-16", Buffer.from(`\uFEFF${FILE}`, "utf16le")],
])("a file of identities is read %s", async (_, bytes) => {
  writeFileSync(join(cwd, "keys.txt"), bytes);
  expect(await decrypt({ PURLIN_AGE_KEY_FILE: "keys.txt" })).toEqual(["hush"]);
});

test.each([
  ["no identity", {}, "AGE_KEY_MISSING", "none is set"],
  ["an identity as the path", { PURLIN_AGE_KEY_FILE: identity }, "AGE_KEY_MISSING", "cannot be read: ENOENT"],
  ["someone else's", { PURLIN_AGE_KEY: other }, "AGE_KEY_WRONG", `not that of any of ${recipient}`],
  [
    "a mistyped one",
    { PURLIN_AGE_KEY: `# mine\n${identity.slice(0, -1)}` },
    "AGE_KEY_WRONG",
    "line 2 of PURLIN_AGE_KEY",
  ],
])("%s is an error that repeats no identity", async (_, env, code, text) => {
  const error = await decrypt(env).catch((error) => error);
  expect([error.code, error.message.includes("AGE-SECRET"), error.message]).toEqual([
    code,
    false,
    expect.stringContaining(text),
  ]);
});

test("a wrapped key that is damaged is not blamed on the identity", async () => {
  const { type, state } = manager.provider;
  const damaged = { type, state: { ...state, encryptedkey: (state!.encryptedkey as string).slice(0, -8) } };
  await expect(decrypt({ PURLIN_AGE_KEY: identity }, damaged)).rejects.toThrow("is damaged");
});

test.each([
  "age://",
  `age://${recipient},`,
  `age://${recipient.slice(0, -1)}`,
  `age://${identity}`,
  identity,
  "age://ssh-ed25519 AAAA",
])("URL %# is refused", async (url) => {
  const error = await keyring()
    .create(url)
    .catch((error) => error);
  expect([error.code, error.message.includes("AGE-SECRET")]).toEqual(["SECRETS_PROVIDER_INVALID", false]);
});

test("a recovery key opens the same secrets, but not once the first key has been replaced without it", async () => {
  const own = keyring({ PURLIN_AGE_KEY: identity });
  const { provider } = await own.rewrap(manager.provider, `age://${otherRecipient}`);
  expect(await decrypt({ PURLIN_AGE_KEY: other }, provider)).toEqual(["hush"]);
  const replaced = {
    ...provider,
    state: { ...provider.state, ...(await own.renew(provider, undefined)).provider.state },
  };
  await expect(keyring({ PURLIN_AGE_KEY: other }).open(replaced).unlock()).rejects.toThrow("no longer has");
});
