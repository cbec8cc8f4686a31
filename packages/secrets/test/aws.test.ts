import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jest } from "@jest/globals";
import { CA_FILE, folderWith, startProxy } from "../../http/test/support/network.js";
import { type Answer, type Call, type Env, failureOf, flip, roundTrip, startCompany } from "./support/company.js";

const KEYS = { AWS_ACCESS_KEY_ID: "mine", AWS_SECRET_ACCESS_KEY: "test" };
const NO_KEYS = { AWS_ACCESS_KEY_ID: "", AWS_SECRET_ACCESS_KEY: "" };
const KEY = "awskms://alias/k?region=eu-west-1";
const warnings = jest.spyOn(process, "emitWarning");

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
  Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: "true", HOME: folderWith({}) });
});

function aws({ url, headers, body }: Call): Answer {
  if (headers["x-amz-target"] === "TrentService.Encrypt") return [200, { CiphertextBlob: flip(body.Plaintext) }];
  if (headers["x-amz-target"]) return [200, { Plaintext: flip(body.CiphertextBlob) }];
  const session = { secretAccessKey: "s", sessionToken: "t", expiration: Date.now() + 3_600_000 };
  if (url.startsWith("/federation")) return [200, { roleCredentials: { accessKeyId: "sso", ...session } }];
  const keys = "<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>";
  const result = `<AssumeRoleResult><Credentials>${keys}</Credentials></AssumeRoleResult>`;
  return [200, `<AssumeRoleResponse>${result}</AssumeRoleResponse>`];
}

async function startAws(answer = aws) {
  const { HTTPS_PROXY, calls } = await startCompany(answer);
  const AWS_ENDPOINT_URL = (process.env.AWS_ENDPOINT_URL = "https://aws.corp.invalid");
  const signers = () => calls.map(({ headers }) => /Credential=(\w+)/.exec(headers.authorization ?? "")?.[1]);
  return { calls, signers, env: { ...KEYS, HTTPS_PROXY, AWS_CA_BUNDLE: CA_FILE, AWS_ENDPOINT_URL } };
}

test("KMS gets the region of the key's ARN and the encryption context, through the proxy, with no warning", async () => {
  const { env, calls } = await startAws();
  const arn = "arn:aws:kms:eu-west-1:111122223333:key/1";
  await roundTrip(`awskms:///${arn}?context_team=a&hostname_immutable=true`, { ...env, AWS_REGION: "us-east-1" });
  const EncryptionContext = { team: "a" };
  expect(calls).toMatchObject([
    { body: { KeyId: arn, EncryptionContext }, headers: { authorization: expect.stringContaining("/eu-west-1/kms/") } },
    { body: { EncryptionContext } },
  ]);
  expect(warnings).not.toHaveBeenCalled();
});

test.each<[string, Env, string]>([
  ["", { AWS_REGION: "", AWS_DEFAULT_REGION: "us-east-2" }, "kms.us-east-2.amazonaws.com"],
  ["?region=us-east-2&fips=true", {}, "kms-fips.us-east-2.amazonaws.com"],
  ["?region=us-east-2", { AWS_USE_FIPS_ENDPOINT: "true" }, "kms-fips.us-east-2.amazonaws.com"],
  ["?region=us-east-2&dualstack=1", {}, "kms.us-east-2.api.aws"],
  ["?region=us-east-2", { AWS_USE_DUALSTACK_ENDPOINT: "true" }, "kms.us-east-2.api.aws"],
  ["?profile=fips", {}, "kms-fips.us-west-2.amazonaws.com"],
  ["?region=us-east-2&fips=true&endpoint=https://own.invalid", {}, "own.invalid"],
])("%s with %j asks the proxy for %s", async (query, more, host) => {
  const config =
    "[profile fips]\nregion=us-west-2\nuse_fips_endpoint=true\naws_access_key_id=a\naws_secret_access_key=b";
  process.env.AWS_CONFIG_FILE = join(folderWith({ config }), "config");
  const proxy = await startProxy(0, { status: 403 });
  const env = { ...KEYS, HTTPS_PROXY: proxy.url, ...more };
  expect(await failureOf(`awskms://alias/k${query}`, env)).toContain("the proxy answered 403");
  expect(proxy.seen).toEqual([`CONNECT ${host}:443`]);
});

test("`role` is assumed with the user's keys, and `anonymous` signs nothing", async () => {
  const { env, calls, signers } = await startAws();
  await roundTrip(`${KEY}&role=arn:aws:iam::1:role/deploy`, env);
  expect(calls[0]!.body).toContain("role%2Fdeploy");
  await roundTrip(`${KEY}&anonymous=true`, env);
  expect(signers()).toEqual(["mine", "assumed", "mine", "assumed", undefined, undefined]);
});

test("a profile's role and its single sign-on go through the proxy too", async () => {
  const { env, signers } = await startAws();
  const config = `[profile base]\naws_access_key_id=base\naws_secret_access_key=b
[profile chained]\nrole_arn=arn:aws:iam::1:role/r\nsource_profile=base
[profile sso]\nsso_start_url=start\nsso_region=eu-west-1\nsso_account_id=1\nsso_role_name=r`;
  const cache = join(process.env.HOME!, ".aws/sso/cache");
  mkdirSync(cache, { recursive: true });
  const token = JSON.stringify({ accessToken: "t", expiresAt: "2120-01-01T00:00:00Z" });
  writeFileSync(join(cache, `${createHash("sha1").update("start").digest("hex")}.json`), token);
  writeFileSync(join(cache, "../../config"), config);
  await roundTrip(KEY, { ...env, ...NO_KEYS, AWS_PROFILE: "chained" });
  expect(signers().slice(0, 2)).toEqual(["base", "assumed"]);
  await roundTrip(`${KEY}&profile=sso`, env);
  expect(signers().at(-1)).toBe("sso");
});

test("the SDK's retries apply, within AWS_MAX_ATTEMPTS and the URL's capacity", async () => {
  const { env, calls } = await startAws(() => [500, { __type: "KMSInternalException", message: "oops" }]);
  expect(await failureOf(KEY, { ...env, AWS_MAX_ATTEMPTS: "2" })).toMatch(/500: KMSInternalException: oops -> .*Wait/);
  expect(calls).toHaveLength(2);
  await failureOf(`${KEY}&rate_limiter_capacity=4`, env);
  expect(calls).toHaveLength(3);
});

test.each<[Answer, RegExp]>([
  [[400, { __type: "ThrottlingException", message: "Rate exceeded" }], /Rate exceeded -> .*limits requests/],
  [[400, { __type: "AccessDeniedException", message: "not authorized" }], /not authorized -> .*may encrypt/],
  [[400, { __type: "ExpiredTokenException", message: "expired" }], /-> Sign in again/],
  [[400, { __type: "NotFoundException", message: "no alias" }], /-> Check the key's name/],
  [[200, "<html>"], /200, and not in JSON -> Check that the endpoint/],
  [[200, {}], /the answer holds no key/],
])("the answer %j is explained", async (answer, expected) => {
  const { env } = await startAws(() => answer);
  expect(await failureOf(KEY, { ...env, AWS_MAX_ATTEMPTS: "1" })).toMatch(expected);
});

test("what is missing or wrong in the settings is named", async () => {
  const { env } = await startAws();
  expect(await failureOf("awskms://alias/k", env)).toMatch(/no region is set -> Add \?region=/);
  expect(await failureOf(KEY, { ...env, ...NO_KEYS })).toMatch(/-> Set AWS_PROFILE/);
  expect(await failureOf(KEY, { ...env, AWS_CA_BUNDLE: "/no/file" })).toContain("AWS_CA_BUNDLE (/no/file) cannot");
  expect(await failureOf(`${KEY}&role=deploy`, env)).toContain("role has to be the ARN");
  expect(await failureOf(`${KEY}&fips=yes`, env)).toContain("fips has to be true or false");
  expect(await failureOf(`${KEY}&colour=red`, env)).toContain('no parameter "colour"');
});
