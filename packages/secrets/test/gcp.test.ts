import { join } from "node:path";
import { CA_FILE, folderWith } from "../../http/test/support/network.js";
import { type Answer, type Call, failureOf, flip, roundTrip, startCompany } from "./support/company.js";

const NAME = "projects/p/locations/l/keyRings/r/cryptoKeys/k";
const KEY = `gcpkms://${NAME}`;
process.env.METADATA_SERVER_DETECTION = "none";

function google({ url, body }: Call): Answer {
  if (url === "/token") return [200, { access_token: "exchanged", expires_in: 3600 }];
  return [200, body.plaintext ? { ciphertext: flip(body.plaintext) } : { plaintext: flip(body.ciphertext) }];
}

async function startGoogle(answer = google) {
  const { HTTPS_PROXY, calls } = await startCompany(answer);
  const env = {
    HTTPS_PROXY,
    SSL_CERT_FILE: CA_FILE,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS: "https://kms.corp.invalid/",
    GOOGLE_OAUTH_ACCESS_TOKEN: "given",
  };
  return { calls, env };
}

test("GOOGLE_OAUTH_ACCESS_TOKEN wins over the application default, and authenticated data is sent both ways", async () => {
  const { env, calls } = await startGoogle();
  const others = { GOOGLE_CREDENTIALS: "", GOOGLE_APPLICATION_CREDENTIALS: "/no/file" };
  await roundTrip(`${KEY}?additional_authenticated_data=-_8=`, { ...env, ...others });
  const call = { headers: { authorization: "Bearer given" }, body: { additionalAuthenticatedData: "+/8=" } };
  expect(calls).toMatchObject([call, call]);
  expect(calls[0]!.url).toContain(`/v1/${NAME}:encrypt`);
});

test("GOOGLE_CREDENTIALS wins over the token, and its exchange goes through the proxy too", async () => {
  const { env, calls } = await startGoogle();
  const GOOGLE_CREDENTIALS = JSON.stringify({
    type: "external_account",
    audience: "a",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: "https://sts.corp.invalid/token",
    credential_source: { file: join(folderWith({ jwt: "jwt" }), "jwt") },
  });
  await roundTrip(KEY, { ...env, GOOGLE_CREDENTIALS });
  expect(calls.slice(0, 2)).toMatchObject([{ url: "/token" }, { headers: { authorization: "Bearer exchanged" } }]);
});

const refusal = (code: number, status: string, message: string): Answer => [code, { error: { code, status, message } }];

test.each<[Answer, RegExp]>([
  [refusal(401, "UNAUTHENTICATED", "invalid credentials"), /401: invalid credentials -> .*GOOGLE_OAUTH_ACCESS_TOKEN/],
  [refusal(403, "PERMISSION_DENIED", "Permission denied"), /403: Permission denied -> .*may encrypt/],
  [refusal(429, "RESOURCE_EXHAUSTED", "Quota exceeded"), /429: Quota exceeded -> .*limits requests/],
  [refusal(503, "UNAVAILABLE", "Try later"), /503: Try later -> .*Wait/],
  [[200, "<html>"], /not JSON -> Check that the endpoint/],
  [[200, {}], /the answer holds no key/],
])("the answer %j is explained", async (answer, expected) => {
  expect(await failureOf(KEY, (await startGoogle(() => answer)).env)).toMatch(expected);
});

test("what is wrong in the settings is named, and credentials are not quoted", async () => {
  const { env } = await startGoogle();
  expect(await failureOf(KEY, { ...env, SSL_CERT_FILE: "" })).toMatch(/not trusted.* -> .*SSL_CERT_FILE/);
  expect(await failureOf(KEY, { ...env, GOOGLE_CREDENTIALS: "{hush" })).toMatch(/CREDENTIALS is not valid JSON -> /);
  expect(await failureOf(KEY, { ...env, GOOGLE_CREDENTIALS: "aHVzaA" })).not.toContain("aHVzaA");
  expect(await failureOf(`${KEY}?additional_authenticated_data=a b`, env)).toContain("base64url");
});
