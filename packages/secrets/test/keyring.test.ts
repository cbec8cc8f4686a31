import { Keyring } from "../src/index.js";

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
