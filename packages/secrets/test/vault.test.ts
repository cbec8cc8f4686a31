import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { CA_FILE, CERTIFICATE_FILES, folderWith } from "../../http/test/support/network.js";
import {
  type Answer,
  type Call,
  type Env,
  failureOf,
  flip,
  keyring,
  roundTrip,
  startCompany,
} from "./support/company.js";

function transit({ url, body }: Call): Answer {
  if (url.includes("/encrypt/")) return [200, { data: { ciphertext: `vault:v1:${flip(body.plaintext)}` } }];
  return [200, { data: { plaintext: flip(body.ciphertext.slice("vault:v1:".length)) } }];
}

async function startVault(answer = transit, tls = {}) {
  const company = await startCompany(answer, tls);
  const { HTTPS_PROXY } = company;
  const env = { HTTPS_PROXY, VAULT_ADDR: "https://vault.corp.invalid/", VAULT_TOKEN: "test", VAULT_CACERT: CA_FILE };
  return { ...company, env };
}

test("the transit engine wraps the key, through the proxy", async () => {
  const { env, calls } = await startVault();
  const more = { VAULT_NAMESPACE: "team", VAULT_HEADERS: '{"X-Gate":"open"}' };
  expect(await roundTrip("hashivault://my key?engine=keys/transit/", { ...env, ...more })).toMatch(/^vault:v1:/);
  const headers = { "x-vault-namespace": "team", "x-vault-token": "test", "x-vault-request": "true", "x-gate": "open" };
  expect(calls).toMatchObject([
    { url: "/v1/keys/transit/encrypt/my%20key", headers },
    { url: "/v1/keys/transit/decrypt/my%20key" },
  ]);
});

test("each of Vault's variables for TLS and proxies is honoured", async () => {
  const { env } = await startVault();
  const settings: Env[] = [
    { VAULT_CACERT: "", VAULT_CAPATH: dirname(CA_FILE) },
    { VAULT_CACERT: "", VAULT_CACERT_BYTES: readFileSync(CA_FILE, "utf8") },
    { VAULT_CACERT: "", VAULT_SKIP_VERIFY: "1" },
    { VAULT_ADDR: "https://other.invalid", VAULT_TLS_SERVER_NAME: "vault.corp.invalid" },
    { HTTPS_PROXY: "", NO_PROXY: "*", VAULT_PROXY_ADDR: env.HTTPS_PROXY },
  ];
  for (const more of settings) await roundTrip("hashivault://k", { ...env, ...more });
  expect(await failureOf("hashivault://k", { ...env, VAULT_CACERT: "", VAULT_SKIP_VERIFY: "false" })).toMatch(
    /no answer: its certificate is not trusted.* -> .*VAULT_CACERT/,
  );
});

test("a client certificate is presented", async () => {
  const { env } = await startVault(transit, { requestCert: true, ca: readFileSync(CA_FILE) });
  const { cert: VAULT_CLIENT_CERT, key: VAULT_CLIENT_KEY } = CERTIFICATE_FILES;
  expect(await roundTrip("hashivault://k", { ...env, VAULT_CLIENT_CERT, VAULT_CLIENT_KEY })).toMatch(/^vault:/);
});

test("an agent is reached on its socket, with the token that `vault login` saved", async () => {
  const HOME = folderWith({ ".vault-token": "saved\n" });
  const server = createServer(({ headers }, response) =>
    response.end(JSON.stringify({ data: { ciphertext: `${headers["x-vault-token"]}`.repeat(9) } })),
  ).listen(join(HOME, "socket"));
  const { provider } = await keyring({ HOME, VAULT_ADDR: `unix://${HOME}/socket` })
    .create("hashivault://k")
    .finally(() => server.close());
  expect(provider.state!.encryptedkey).toBe(btoa("saved".repeat(9)));
});

test("a standby's redirect is followed, but not to http", async () => {
  let scheme = "https";
  const { env, calls } = await startVault((call) =>
    call.headers.host === "active.corp.invalid"
      ? transit(call)
      : [307, "", { location: `${scheme}://active.corp.invalid${call.url}` }],
  );
  await roundTrip("hashivault://k", env);
  expect(calls[1]).toMatchObject({ headers: { host: "active.corp.invalid", "x-vault-token": "test" } });
  expect(await failureOf("hashivault://k", { ...env, VAULT_DISABLE_REDIRECTS: "true" })).toContain("answered 307");
  scheme = "http";
  expect(await failureOf("hashivault://k", env)).toContain("answered 307");
});

test("throttling is waited out, as often as VAULT_MAX_RETRIES says", async () => {
  const { env, calls } = await startVault(() => [429, { errors: ["rate limit quota exceeded"] }]);
  expect(await failureOf("hashivault://k", { ...env, VAULT_MAX_RETRIES: "1" })).toMatch(/429: rate limit.* -> .*Wait/);
  expect(calls).toHaveLength(2);
});

test.each<[Answer, RegExp]>([
  [[403, { errors: ["permission denied"] }], /^KEY_MANAGER_FAILED: .*403: permission denied -> Run `vault login`/],
  [[503, { errors: ["Vault is sealed"] }], /-> Have Vault unsealed/],
  [[404, { errors: ["no handler for route"] }], /-> .*\?engine=/],
  [[200, "<html>Sign in"], /200: not Vault's own answer -> Check that the endpoint/],
  [[200, { data: {} }], /the answer holds no key/],
  [[200, { data: { ciphertext: "" } }], /the answer holds no key/],
])("the answer %j is explained", async (answer, expected) => {
  const { env } = await startVault(() => answer);
  expect(await failureOf("hashivault://k", { ...env, VAULT_MAX_RETRIES: "0" })).toMatch(expected);
});

test.each<[Env, string]>([
  [{ VAULT_ADDR: "" }, "VAULT_ADDR is not set"],
  [{ VAULT_ADDR: "vault:8200" }, "VAULT_ADDR is not a URL"],
  [{ VAULT_SKIP_VERIFY: "maybe" }, "VAULT_SKIP_VERIFY has to be true or false"],
  [{ VAULT_CACERT: "/no/file" }, "VAULT_CACERT (/no/file) cannot be read"],
  [{ VAULT_CLIENT_CERT: CERTIFICATE_FILES.cert }, "VAULT_CLIENT_KEY is not set"],
  [{ VAULT_HEADERS: "{hush" }, "VAULT_HEADERS has to be"],
  [{ VAULT_CLIENT_TIMEOUT: "soon" }, "VAULT_CLIENT_TIMEOUT has to be"],
])("the setting %j is refused", async (more, expected) => {
  expect(await failureOf("hashivault://k", { ...(await startVault()).env, ...more })).toContain(expected);
});

test("a key of the wrong length is never used", async () => {
  const { env } = await startVault(() => [200, { data: { plaintext: btoa("short") } }]);
  const provider = { type: "cloud", state: { url: "hashivault://k", encryptedkey: "AA==" } };
  await expect(keyring(env).open(provider).unlock()).rejects.toThrow("the answer holds no key");
});

test("PULUMI_CLOUD_SECRET_OVERRIDE reaches a key by another URL, and leaves the stack's as it is", async () => {
  let mounted = "old";
  const { env } = await startVault((call) => (call.url.startsWith(`/v1/${mounted}/`) ? transit(call) : [404, {}]));
  const { provider, encrypt } = await keyring(env).create("hashivault://k?engine=old");
  const overridden = { ...env, PULUMI_CLOUD_SECRET_OVERRIDE: "hashivault://k?engine=new" };
  for (mounted of ["old", "new"]) {
    const key = keyring(overridden).open(provider);
    expect(await key.decrypt(await encrypt(["hush"]))).toEqual(["hush"]);
    expect(key.provider.state!.url).toBe("hashivault://k?engine=old");
  }
  expect((await keyring(overridden).create("hashivault://k")).provider.state!.url).toBe("hashivault://k?engine=new");
  mounted = "neither";
  await expect(keyring(overridden).open(provider).unlock()).rejects.toThrow(/engine=new.*without it.*engine=old/);
});
