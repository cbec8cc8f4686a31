// The real SDKs, behind a proxy and a private authority, against stand-ins that follow each service's API.
import { PurlinError } from "@purlin/model";
import { CA_FILE, serve } from "../../http/test/support/network.js";
import { type Answer, type Call, startCompany } from "../../secrets/test/support/company.js";
import { call, open } from "./support.js";

const LOGIN = "https://login.corp.invalid/adfs";

// Jest fails when two imports that share modules run at once.
beforeAll(async () => {
  const names = [
    "aws-login",
    "aws-secrets",
    "aws-parameters",
    "azure-login",
    "azure-secrets",
    "gcp-login",
    "gcp-secrets",
    "vault",
  ];
  for (const name of names) await import(`../src/clients/${name}.js`);
  await import("@purlin/http/agent");
});

async function company(answer: (call: Call) => Answer) {
  const { calls, HTTPS_PROXY } = await startCompany(answer);
  const at = (host: string) => `https://${host}.corp.invalid/`;
  const env = {
    HTTPS_PROXY,
    SSL_CERT_FILE: CA_FILE,
    AWS_ENDPOINT_URL: at("aws"),
    AZURE_AUTHORITY_HOST: "https://login.corp.invalid",
    CLOUDSDK_API_ENDPOINT_OVERRIDES_STS: at("sts"),
    CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS: at("iam"),
    CLOUDSDK_API_ENDPOINT_OVERRIDES_SECRETMANAGER: at("secrets"),
  };
  return { calls, env };
}

function aws({ headers, body }: Call): Answer {
  if (body.SecretId) return [200, body.SecretId === "binary" ? { SecretBinary: "AAE=" } : { SecretString: "hush" }];
  if (body.Name === "absent") return [400, { __type: "ParameterNotFound" }];
  if (headers["x-amz-target"]) return [200, { Parameter: { Type: body.Name, Value: "a,b" } }];
  const action = new URLSearchParams(String(body)).get("Action");
  const keys = "<AccessKeyId>ID</AccessKeyId><SecretAccessKey>KEY</SecretAccessKey><SessionToken>T</SessionToken>";
  return [
    200,
    `<${action}Response><${action}Result><Credentials>${keys}</Credentials></${action}Result></${action}Response>`,
  ];
}

const ROLE = { oidc: { roleArn: "arn:aws:iam::1:role/r", sessionName: "s", duration: "1h30m" } };

test("AWS: a job's token from GitHub gives a role, whose keys read secrets and parameters", async () => {
  const { calls, env } = await company(aws);
  const port = await serve(({ url, headers }, response) =>
    response.end(JSON.stringify({ value: `${headers.authorization} ${url}` })),
  );
  const github = {
    ACTIONS_ID_TOKEN_REQUEST_URL: `http://127.0.0.1:${port}/?v=1`,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job",
  };
  const where = { region: "eu-west-1", login: "${login}" };
  const get = { a: { name: "String" }, b: { name: "StringList" }, c: { name: "SecureString", decrypt: true } };
  const { shown, masked, problems } = await open(
    {
      login: call("aws-login", ROLE),
      secrets: call("aws-secrets", { ...where, get: { a: { secretId: "text" }, b: { secretId: "binary" } } }),
      parameters: call("aws-parameter-store", { ...where, get }),
    },
    { ...env, ...github },
  );
  expect([problems, shown.secrets]).toEqual([[], { a: "hush", b: "AAE=" }]);
  expect(masked).toEqual({
    login: "[secret]",
    secrets: { a: "[secret]", b: "[secret]" },
    parameters: { a: "a,b", b: ["a", "b"], c: "[secret]" },
  });
  expect(Object.fromEntries(new URLSearchParams(String(calls[0].body)))).toMatchObject({
    Action: "AssumeRoleWithWebIdentity",
    DurationSeconds: "5400",
    WebIdentityToken: "Bearer job /?v=1&audience=sts.amazonaws.com",
  });
  expect(calls.at(-1).headers.authorization).toMatch(/Credential=ID\/\d+\/eu-west-1\//);
});

test("AWS: with no token, the machine's own keys assume the role", async () => {
  const { calls, env } = await company(aws);
  const { shown } = await open(
    { role: call("aws-login", ROLE), own: call("aws-login", {}) },
    { ...env, AWS_ACCESS_KEY_ID: "OWN", AWS_SECRET_ACCESS_KEY: "k" },
  );
  expect([shown.role.accessKeyId, shown.own.accessKeyId, calls[0].headers.authorization]).toEqual([
    "ID",
    "OWN",
    expect.stringContaining("=OWN/"),
  ]);
});

test.each([
  ["absent", "there is no parameter absent"],
  ["SecureString", "it is a SecureString -> Add `decrypt: true`"],
])("AWS: the parameter %s is refused", async (name, expected) => {
  const inputs = { region: "r", login: { accessKeyId: "a", secretAccessKey: "b" }, get: { x: { name } } };
  const { problems } = await open({ it: call("aws-parameter-store", inputs) }, (await company(aws)).env);
  expect(problems).toEqual([expect.stringContaining(`for x: ${expected}`)]);
});

test.each([
  [{ clientSecret: "client-key" }, "client_secret=client-key"],
  [{ oidc: true }, "client_assertion=job-token"],
])("Azure: %j signs in and reads a secret", async (how, sent) => {
  const { calls, env } = await company(({ url, headers }) => {
    if (url.includes("openid-configuration"))
      return [200, { authorization_endpoint: LOGIN, token_endpoint: `${LOGIN}/token`, issuer: LOGIN, jwks_uri: LOGIN }];
    if (url.startsWith("/adfs/token")) return [200, { access_token: "signed-in", expires_in: 3600 }];
    if (headers.authorization === "Bearer signed-in")
      return [200, { id: "https://vault.corp.invalid/secrets/a/v1", value: url }];
    return [401, {}, { "www-authenticate": `Bearer authorization="${LOGIN}", resource="https://corp.invalid"` }];
  });
  const { shown, masked, problems } = await open(
    {
      // The one tenant for which the SDK does not ask Microsoft about the authority.
      login: call("azure-login", { clientId: "client", tenantId: "adfs", ...how }),
      it: call("azure-secrets", {
        login: "${login}",
        vault: "https://vault.corp.invalid",
        get: { x: { name: "a", version: "v1" } },
      }),
    },
    { ...env, PURLIN_OIDC_TOKEN_AZURE: "job-token", PURLIN_OIDC_TOKEN: "other" },
  );
  expect([problems, shown.it.x, masked.it.x, masked.login.clientId]).toEqual([
    [],
    expect.stringMatching(/^\/secrets\/a\/v1/),
    "[secret]",
    "client",
  ]);
  expect(calls.find(({ url }) => url.startsWith("/adfs/token")).body).toContain(sent);
});

function google({ url, headers }: Call): Answer {
  const bearer = headers.authorization?.split(" ")[1];
  if (url === "/v1/token") return [200, { access_token: "pooled", expires_in: 3600 }];
  if (url.includes(":generateAccessToken"))
    return [200, { accessToken: `account-via-${bearer}`, expireTime: "2100-01-01T00:00:00Z" }];
  return [200, { payload: { data: btoa(`${bearer} ${url.split("?")[0]}`) } }];
}

const POOL = { oidc: { workloadPoolId: "pool", providerId: "ci", serviceAccount: "a@b.invalid" } };

test.each([
  [POOL, { PURLIN_OIDC_TOKEN: "job-token" }, "account-via-pooled"],
  [POOL, { GOOGLE_OAUTH_ACCESS_TOKEN: "own" }, "account-via-own"],
  [{ accessToken: { accessToken: "given" } }, {}, "given"],
])("Google: %j with %j reads a secret", async (how, variables, token) => {
  const { calls, env } = await company(google);
  const { shown, masked, problems } = await open(
    {
      login: call("gcp-login", { project: 12, ...how }),
      it: call("gcp-secrets", { login: "${login}", access: { x: { name: "a", version: 3 } } }),
    },
    { ...env, ...variables },
  );
  expect([problems, shown.it]).toEqual([[], { x: `${token} /v1/projects/12/secrets/a/versions/3:access` }]);
  expect(masked).toMatchObject({ login: { project: 12, accessToken: "[secret]" }, it: { x: "[secret]" } });
  const exchange = new URLSearchParams(String(calls[0].body));
  if (token.endsWith("pooled"))
    expect([exchange.get("subject_token"), exchange.get("audience")]).toEqual([
      "job-token",
      "//iam.googleapis.com/projects/12/locations/global/workloadIdentityPools/pool/providers/ci",
    ]);
});

const VAULT = "https://vault.corp.invalid";
const vault = ({ method, headers }: Call): Answer =>
  method === "POST"
    ? [200, { auth: { client_token: "child" } }]
    : [200, { data: { data: { by: headers["x-vault-token"] }, metadata: {} } }];

test.each([
  [{ token: { token: "parent" } }, {}, "child"],
  [{ jwt: { role: "r" } }, { PURLIN_OIDC_TOKEN: "job", VAULT_TOKEN: "own" }, "child"],
  [{ jwt: { role: "r" } }, { VAULT_ADDR: `${VAULT}/`, VAULT_TOKEN: "own" }, "own"],
])("Vault: %j with %j", async (how, variables, token) => {
  const { calls, env } = await company(vault);
  const read = { field: { path: "kv/data/a", field: "by" }, all: { path: "kv/data/a" } };
  const values = {
    login: call("vault-login", { address: VAULT, ...how }),
    it: call("vault-secrets", { login: "${login}", read }),
  };
  expect((await open(values, { ...env, ...variables })).shown.it).toEqual({
    field: token,
    all: { data: { by: token }, metadata: {} },
  });
  expect(calls.filter(({ method, headers }) => method === "POST" && headers["x-vault-token"] === "own")).toEqual([]);
});

test("Vault: the user's token is not sent to another address than the user's", async () => {
  const { problems } = await open(
    { it: call("vault-login", { address: VAULT }) },
    { VAULT_ADDR: "https://own.corp.invalid", VAULT_TOKEN: "own" },
  );
  expect(problems).toEqual([expect.stringContaining(`no login to ${VAULT}`)]);
});

const AZURE = { clientId: "c", tenantId: "adfs" };
const readAzure = (login: object) => call("azure-secrets", { login, vault: VAULT, get: { x: { name: "a" } } });
const readVault = (address: string) =>
  call("vault-secrets", { login: { address, token: "t" }, read: { x: { path: "a" } } });

test.each([
  call("aws-login", {}),
  call("gcp-login", { project: 1 }),
  call("azure-login", AZURE),
  readAzure(AZURE),
  call("vault-login", { address: VAULT }),
  readVault("unix:///absent/agent.sock"),
])("on a server, %j does not get the machine's credentials", async (it) => {
  const { calls, env } = await company(aws);
  const own = {
    AWS_ACCESS_KEY_ID: "a",
    AWS_SECRET_ACCESS_KEY: "b",
    GOOGLE_OAUTH_ACCESS_TOKEN: "g",
    VAULT_ADDR: VAULT,
    VAULT_TOKEN: "v",
  };
  const { problems } = await open({ it }, { ...env, ...own }, { usesAmbientCredentials: false });
  expect([problems, calls]).toEqual([[expect.stringContaining("a server lends no credentials")], []]);
});

test.each([
  call("aws-login", ROLE),
  call("aws-secrets", {
    region: "r",
    login: { accessKeyId: "a", secretAccessKey: "b" },
    get: { x: { secretId: "a" } },
  }),
  call("gcp-login", { project: 1, ...POOL }),
  call("gcp-secrets", { login: { project: 1, accessToken: "t" }, access: { x: { name: "a" } } }),
  readAzure({ ...AZURE, clientSecret: "s" }),
  readVault(VAULT),
])("%j calls no address that is refused", async (it) => {
  const { calls, env } = await company(aws);
  const admit = ({ hostname }: URL) => {
    throw new PurlinError("ENVIRONMENT_PROVIDER_FAILED", `not ${hostname}`);
  };
  const { problems } = await open({ it }, { ...env, PURLIN_OIDC_TOKEN: "job" }, { admit });
  expect([problems, calls]).toEqual([[expect.stringMatching(/failed: not \w+\.corp\.invalid/)], []]);
});
