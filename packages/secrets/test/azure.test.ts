import { CA_FILE } from "../../http/test/support/network.js";
import { type Answer, type Call, failureOf, flip, roundTrip, startCompany } from "./support/company.js";

const KEY = "azurekeyvault://vault.corp.invalid/keys/k";
const LOGIN = "https://login.corp.invalid/adfs";

function keyVault({ method, url, body }: Call): Answer {
  // The key expired in 2020, and the service still decrypts with it.
  if (method === "GET") return [200, { key: { kid: `https://vault.corp.invalid${url}` }, attributes: { exp: 1.6e9 } }];
  return [200, { value: flip(body.value, "base64url") }];
}

async function startAzure(answer = keyVault, token: Answer = [200, { access_token: "signed-in", expires_in: 3600 }]) {
  const { proxy, calls } = await startCompany((call) => {
    const endpoints = {
      authorization_endpoint: LOGIN,
      token_endpoint: `${LOGIN}/token`,
      issuer: LOGIN,
      jwks_uri: LOGIN,
    };
    if (call.url.includes("openid-configuration")) return [200, endpoints];
    if (call.url.startsWith("/adfs/token")) return token;
    const challenge = `Bearer authorization="${LOGIN}", resource="https://corp.invalid"`;
    return call.headers.authorization === "Bearer signed-in"
      ? answer(call)
      : [401, {}, { "www-authenticate": challenge }];
  });
  // The SDK cannot parse this form, which Go accepts.
  const HTTPS_PROXY = (process.env.HTTPS_PROXY = proxy.host.replace("localhost", "127.0.0.1"));
  const env = {
    HTTPS_PROXY,
    SSL_CERT_FILE: CA_FILE,
    AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
    AZURE_AUTHORITY_HOST: "https://login.corp.invalid",
    // The one tenant for which the SDK does not ask Microsoft about the authority.
    AZURE_TENANT_ID: "adfs",
    AZURE_CLIENT_ID: "client",
    AZURE_CLIENT_SECRET: "hush",
  };
  return { calls, env };
}

test("the service does the work, also with an expired key, and the result is stored as Pulumi stores it", async () => {
  const { env, calls } = await startAzure();
  expect(await roundTrip(KEY, env)).toMatch(/^[\w-]{43}$/);
  const operations = calls.filter(({ headers }) => headers.authorization);
  expect(operations).toMatchObject([
    { url: expect.stringMatching(/^\/keys\/k\/+encrypt/), body: { alg: "RSA-OAEP-256" } },
    { url: expect.stringMatching(/^\/keys\/k\/+decrypt/) },
  ]);
  expect(process.env.AZURE_CLIENT_SECRET).toBeUndefined();
});

test.each<[Answer, RegExp]>([
  [[403, { error: { code: "Forbidden", message: "no permission" } }], /403: no permission -> .*may encrypt/],
  [[429, { error: { code: "Throttled", message: "too many" } }, { "retry-after": "0" }], /429: too many -> .*limits/],
  [[400, { error: { code: "BadParameter", message: "incorrect" } }], /400: incorrect -> If the key was rotated/],
  [[200, "<html>"], /-> Check that the endpoint/],
  [[200, {}], /the answer holds no key/],
])("the answer %j is explained", async (answer, expected) => {
  expect(await failureOf(KEY, (await startAzure(() => answer)).env)).toMatch(expected);
});

test("a sign-in that is refused says so", async () => {
  const { env } = await startAzure(keyVault, [401, { error: "invalid_client", error_description: "wrong secret" }]);
  expect(await failureOf(KEY, env)).toMatch(/wrong secret.* -> .*AZURE_CLIENT_SECRET/);
});

test("a sign-in that gets no answer gives the real cause", async () => {
  const { env } = await startAzure();
  const elsewhere = { ...env, AZURE_AUTHORITY_HOST: "https://login.other.invalid" };
  expect(await failureOf(KEY, elsewhere)).toMatch(
    /login.other.invalid.* -> Use a host name that the certificate lists/,
  );
});
