import { reformatKey, revokeKey } from "openpgp";
import { FILE, find, isCached, KEY, listing, newKey, publish, signatureOf, world, zip } from "./servers.js";

const SIGNATURE = "https://files.test/sums.sig";
const LONG_AGO = new Date("2020-01-01");

async function expectRefusal(cause: string, env = {}, source?: string) {
  await expect(find("1.2.0", env, {}, source)).rejects.toMatchObject({
    code: "PLUGIN_SIGNATURE_INVALID",
    message: expect.stringContaining(cause),
  });
  expect([isCached(), world.requests.some(([url]) => url.endsWith(FILE))]).toEqual([false, false]);
}

test("any listed key may sign, also by a subkey", async () => {
  const key = await newKey({ subkeys: [{ sign: true }] });
  const sums = await publish(zip(), listing(KEY, key));
  world.served[SIGNATURE] = await signatureOf(sums, key);
  expect((await find()).version).toBe("1.2.0");
});

test("a signature of other checksums, by another key, or of no form is refused before the download", async () => {
  const sums = await publish(zip());
  world.served[SIGNATURE] = await signatureOf(`${sums}\n`, KEY);
  await expectRefusal("did not match");
  world.served[SIGNATURE] = await signatureOf(sums, await newKey());
  await expectRefusal("by a key that the registry does not list");
  world.served[SIGNATURE] = Buffer.from("<html>");
  await expectRefusal("cannot be read");
  await publish(zip(), { signing_keys: { gpg_public_keys: [{ ascii_armor: "nonsense" }] } });
  await expectRefusal("signing key cannot be read");
});

test("a revoked key is refused", async () => {
  const { privateKey } = await revokeKey({ key: KEY, format: "object" });
  await publish(zip(), listing(privateKey));
  await expectRefusal("revoked");
});

test("a key that has expired in the registry counts, unless OpenTofu's variable forbids that", async () => {
  const expired = await newKey({ date: LONG_AGO, keyExpirationTime: 3600 });
  const { privateKey: extended } = await reformatKey({
    privateKey: expired,
    userIDs: { name: "test" },
    date: LONG_AGO,
    format: "object",
  });
  const sums = await publish(zip(), listing(expired));
  world.served[SIGNATURE] = await signatureOf(sums, extended);
  await expectRefusal("expired", { OPENTOFU_ENFORCE_GPG_EXPIRATION: "true" });
  expect((await find()).version).toBe("1.2.0");
});

test("only OpenTofu's own registry may have no key, with a warning", async () => {
  await publish(zip(), listing());
  await expectRefusal("no signing key");
  await publish(zip(), { ...listing(), host: "registry.opentofu.org" });
  await expectRefusal("no signing key", { OPENTOFU_ENFORCE_GPG_VALIDATION: "true" }, "team/cloud");
  await find("1.2.0", {}, {}, "team/cloud");
  expect(world.printed.join("")).toContain("warning: the registry has no signing key");
});
