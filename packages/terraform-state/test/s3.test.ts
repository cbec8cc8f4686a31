import { createHash } from "node:crypto";
import type { IncomingHttpHeaders, RequestListener } from "node:http";
import { text } from "node:stream/consumers";
import type { JsonObject } from "@purlin/model";
import { CA_FILE, folderWith, serve, serveTls } from "../../http/test/support/network.js";
import { type Backend, readBackendState } from "../src/index.js";
import { s3OptionsOf } from "../src/s3/options.js";
import { failureOf, SECRET, stateFrom } from "./support.js";

// The SDK's own chain of credentials reads this from the process.
process.env.AWS_EC2_METADATA_DISABLED = "true";

const BASE = { bucket: "states", key: "net/main.tfstate", region: "eu-west-1", use_path_style: true };
const KEYS = { AWS_ACCESS_KEY_ID: "variable", AWS_SECRET_ACCESS_KEY: SECRET };
const ROLE = "arn:aws:iam::111122223333:role/reader";

interface Call {
  url: string;
  /** The access key and the region that it is signed with. */
  signer: string | undefined;
  form: Record<string, string>;
  headers: IncomingHttpHeaders;
}

let calls: Call[] = [];
beforeEach(() => void (calls = []));

/** Answers as S3 and as STS. */
const aws: RequestListener = async (request, response) => {
  const { url = "", headers } = request;
  const form = Object.fromEntries(new URLSearchParams(await text(request)));
  const signer = /Credential=([^/]+)\/\d+\/([^/]+)/
    .exec(headers.authorization ?? "")
    ?.slice(1)
    .join(" ");
  calls.push({ url: url.replace(/\?.*/, ""), signer, form, headers });
  const { Action: action } = form;
  const keys = "<AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>";
  const result = `<Account>111122223333</Account><Credentials>${keys}</Credentials>`;
  response.end(
    action ? `<${action}Response><${action}Result>${result}</${action}Result></${action}Response>` : stateFrom("s3"),
  );
};

const local = async (handle = aws) => `http://127.0.0.1:${await serve(handle)}`;

async function read(settings: JsonObject, rest: Partial<Backend> = {}, handle = aws) {
  const { directory = folderWith({}), env = KEYS } = rest;
  const url = await local(handle);
  return readBackendState({
    type: "s3",
    ...rest,
    settings: { ...BASE, endpoints: { s3: url, sts: url }, max_retries: 0, ...settings },
    directory,
    env: { HOME: directory, ...env },
  });
}

test.each([
  [{ acl: "private", dynamodb_table: "locks", later_setting: null }, "default", "/states/net/main.tfstate"],
  [{}, "prod", "/states/env%3A/prod/net/main.tfstate"],
  [{ workspace_key_prefix: "all/of" }, "prod", "/states/all/of/prod/net/main.tfstate"],
  [{ workspace_key_prefix: "" }, "prod", "/states/prod/net/main.tfstate"],
])("with %j the workspace %s is at %s", async (settings, workspace, url) => {
  expect((await read(settings, { workspace })).outputs.get("from")?.valueJson).toBe('"s3"');
  expect(calls).toMatchObject([{ url, signer: "variable eu-west-1" }]);
});

const section = (name: string) => `[${name}]\naws_access_key_id = ${name}\naws_secret_access_key = ${SECRET}\n`;
const FILES = {
  keys: section("default") + section("ops"),
  config: `[profile admin]\nrole_arn = ${ROLE}\nsource_profile = ops\n`,
};
const SHARED = { shared_credentials_files: ["~/keys"], shared_config_files: ["config"] };

test.each([
  [{ access_key: "setting", secret_key: SECRET, profile: "ops" }, KEYS, ["setting"]],
  [{ profile: "ops" }, KEYS, ["ops"]],
  [{}, { ...KEYS, AWS_PROFILE: "ops" }, ["variable"]],
  [{}, { AWS_PROFILE: "ops" }, ["ops"]],
  [{}, {}, ["default"]],
  [{ skip_metadata_api_check: true }, {}, ["default"]],
  [{ profile: "admin" }, {}, ["ops", "assumed"]],
])("credentials are chosen in Terraform's order: %#", async (settings, env, signers) => {
  await read({ ...SHARED, ...settings }, { directory: folderWith(FILES), env });
  expect(calls.map(({ signer }) => signer)).toEqual(signers.map((name) => `${name} eu-west-1`));
});

test("a profile that is missing is not replaced by other credentials", async () => {
  const failure = await failureOf(read({ ...SHARED, profile: "typo" }, { directory: folderWith(FILES) }));
  expect([failure, calls]).toEqual([expect.stringMatching(/^STORE_DENIED: .*typo/), []]);
});

test.each([{ skip_metadata_api_check: true }, { profile: "ops" }])(
  "with %j the machine's role is not asked for",
  (settings) => {
    expect(s3OptionsOf({ ...BASE, ...settings }, "default", "/", {}).login).toEqual({ kind: "profile" });
  },
);

test.each([
  {
    assume_role: {
      role_arn: ROLE,
      session_name: "n",
      external_id: "x",
      duration: "1h30m",
      policy: "{}",
      policy_arns: ["p"],
      tags: { a: "b" },
      transitive_tag_keys: ["a"],
    },
  },
  {
    role_arn: ROLE,
    session_name: "n",
    external_id: "x",
    assume_role_duration_seconds: 5400,
    assume_role_policy: "{}",
    assume_role_policy_arns: ["p"],
    assume_role_tags: { a: "b" },
    assume_role_transitive_tag_keys: ["a"],
  },
] as JsonObject[])("a role is assumed with all its settings: %#", async (settings) => {
  await read({ ...settings, sts_region: "us-east-2" });
  expect(calls.map(({ signer }) => signer)).toEqual(["variable us-east-2", "assumed eu-west-1"]);
  expect(calls[0]?.form).toMatchObject({
    RoleArn: ROLE,
    RoleSessionName: "n",
    ExternalId: "x",
    DurationSeconds: "5400",
    Policy: "{}",
    "PolicyArns.member.1.arn": "p",
    "Tags.member.1.Value": "b",
    "TransitiveTagKeys.member.1": "a",
  });
  expect(calls[1]?.headers["x-amz-security-token"]).toBe("t");
});

test.each([
  [{ assume_role_with_web_identity: { role_arn: ROLE, web_identity_token: "jwt" } }, KEYS],
  [{}, { AWS_ROLE_ARN: ROLE, AWS_WEB_IDENTITY_TOKEN_FILE: "token" }],
])("a web identity is exchanged for a role: %#", async (settings, env) => {
  await read(settings, { directory: folderWith({ token: "jwt\n" }), env });
  expect(calls).toMatchObject([
    { signer: undefined, form: { RoleArn: ROLE, WebIdentityToken: "jwt" } },
    { signer: "assumed eu-west-1" },
  ]);
});

test("an account that the settings exclude is refused before the state is read", async () => {
  for (const settings of [
    { allowed_account_ids: ["999988887777"] },
    { forbidden_account_ids: [111122223333] },
  ] as JsonObject[])
    expect(await failureOf(read(settings))).toContain("do not allow the account 111122223333");
  expect(calls.map(({ form }) => form.Action)).toEqual(["GetCallerIdentity", "GetCallerIdentity"]);
  expect((await read({ allowed_account_ids: ["111122223333"] })).outputs.size).toBe(1);
});

test("the endpoint may come from the older setting, a variable or the profile", async () => {
  const url = await local();
  const directory = folderWith({
    plain: `[default]\nendpoint_url = ${url}/plain`,
    services: `[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = ${url}/services`,
  });
  await read({ endpoints: null, endpoint: `${url}/setting` }, { env: { ...KEYS, AWS_ENDPOINT_URL_S3: url } });
  for (const name of ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL"])
    await read({ endpoints: null }, { env: { ...KEYS, [name]: `${url}/variable` } });
  for (const name of ["plain", "services"]) await read({ endpoints: null, shared_config_files: [name] }, { directory });
  expect(calls.map((call) => call.url.split("/")[1]).join()).toBe("setting,variable,variable,variable,plain,services");
});

test("a proxy is used, and without path style the bucket is in the host's name", async () => {
  await read({ endpoints: { s3: "http://s3.corp.invalid" }, use_path_style: "false", http_proxy: await local() });
  expect(calls).toMatchObject([{ url: "http://states.s3.corp.invalid/net/main.tfstate" }]);
});

test("a private authority is trusted only if a setting says so, and a customer's key is sent", async () => {
  const endpoints = { s3: `127.0.0.1:${await serveTls(aws)}` };
  const key = Buffer.alloc(32, 200);
  expect(await failureOf(read({ endpoints }))).toMatch(/^STORE_FAILED.*issuer certificate/);
  await read({ endpoints, insecure: true });
  await read({ endpoints, custom_ca_bundle: CA_FILE, sse_customer_key: key.toString("base64") });
  expect(calls[1]?.headers).toMatchObject({
    "x-amz-server-side-encryption-customer-key": key.toString("base64"),
    "x-amz-server-side-encryption-customer-key-md5": createHash("md5").update(key).digest("base64"),
  });
});

const error = (code: string) => `<Error><Code>${code}</Code><Message>${SECRET}</Message></Error>`;

test.each([
  [404, error("NoSuchKey"), "TERRAFORM_STATE_NOT_FOUND: @ does not exist"],
  [404, error("NoSuchBucket"), "STORE_FAILED: @ cannot be read: the server answered 404 (NoSuchBucket)"],
  [403, error("AccessDenied"), "STORE_DENIED: @ cannot be read: the server answered 403 (AccessDenied)"],
  [502, SECRET, "STORE_FAILED: @ cannot be read: the server answered 502"],
  [200, `<html>${SECRET}`, "TERRAFORM_STATE_INVALID: @ is not valid JSON, at line 1"],
])("the answer %d %s is reported without its text", async (status, body, expected) => {
  const failure = await failureOf(read({}, {}, (_, response) => void response.writeHead(status).end(body)));
  expect(failure).toBe(expected.replace("@", "s3://states/net/main.tfstate"));
});

test("an object that is too large or cut short is refused, and a read can be cancelled", async () => {
  const announcing =
    (size: number, then: () => unknown = () => undefined): RequestListener =>
    (request, response) =>
      void response.writeHead(200, { "content-length": size }).write("{", () => then() && request.socket.destroy());
  expect(await failureOf(read({}, {}, announcing(2 ** 30)))).toContain("is larger than 256 MB");
  expect(
    await failureOf(
      read(
        {},
        {},
        announcing(9, () => true),
      ),
    ),
  ).toMatch(/^STORE_FAILED/);
  const controller = new AbortController();
  expect(await failureOf(read({}, { signal: controller.signal }, () => controller.abort()))).toMatch(/^CANCELLED/);
});

test.each([
  [{ bucket: null }, '"bucket" is missing'],
  [{ region: "" }, '"region" is missing'],
  [{ access_key: "a" }, '"secret_key" is missing'],
  [{ ec2_metadata_service_endpoint_mode: "IPv6" }, '"ec2_metadata_service_endpoint_mode" is not supported'],
  [{ assume_role: { role_arn: ROLE, colour: SECRET } }, '"assume_role.colour" is not supported'],
  [{ assume_role: { role_arn: ROLE, duration: "soon" } }, '"assume_role.duration" has to be a duration such as 1h30m'],
  [{ assume_role: { role_arn: ROLE }, external_id: "x" }, '"external_id" cannot be used beside "assume_role"'],
  [{ assume_role: SECRET }, '"assume_role" has to be an object'],
  [{ shared_config_files: ["a", "b"] }, '"shared_config_files" can name only one file'],
  [{ allowed_account_ids: "1" }, '"allowed_account_ids" has to be a list'],
  [{ sse_customer_key: SECRET }, '"sse_customer_key" has to be 32 bytes in base64'],
  [{ endpoints: { s3: `ftp://a:${SECRET}@127.0.0.1` } }, '"endpoints.s3" is not an HTTP URL'],
  [{ use_path_style: "yes" }, '"use_path_style" has to be true or false'],
  [{ max_retries: -1 }, '"max_retries" has to be a whole number'],
] as [JsonObject, string][])("%j is refused", async (settings, problem) => {
  expect(await failureOf(read(settings))).toBe(`TERRAFORM_BACKEND_INVALID: the backend's setting ${problem}`);
  expect(calls).toEqual([]);
});
