// What each SDK is given, and what becomes of answers that are not a store's. Every request ends on loopback.
import { Agent } from "node:http";
import { join } from "node:path";
import { HeadObjectCommand } from "@aws-sdk/client-s3";
import { CA_FILE, folderWith, serveTls, startProxy } from "../../http/test/support/network.js";
import { openBareStore } from "../src/stores/open.js";
import { resilient } from "../src/stores/resilient.js";
import { createClient } from "../src/stores/s3-client.js";
import { answering, type Reply, s3Error, type Seen, serveStore } from "./support/http-store.js";

const KEYS = { AWS_ACCESS_KEY_ID: "KEY", AWS_SECRET_ACCESS_KEY: "secret", AWS_REGION: "us-east-1" };
const AZURE = { AZURE_STORAGE_ACCOUNT: "test", AZURE_STORAGE_KEY: "dGVzdA==" };
const HTML = { "content-type": "text/html" };
const JSON_TYPE = { "content-type": "application/json" };
const MISSING: Reply = [404, "", { "x-ms-error-code": "BlobNotFound" }];

beforeAll(
  () => void Object.assign(process.env, { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" }),
);

async function open(url: string, env: Record<string, string>) {
  return resilient(await openBareStore({ url, env, cwd: "/" }), "the store", { attempts: 1, firstDelayMs: 0 });
}

const STORES = {
  s3: (host: string, query = "", env = {}) =>
    open(`s3://b?endpoint=http://${host}&use_path_style=true${query}`, { ...KEYS, ...env }),
  gcs: (host: string) => open("gs://b", { STORAGE_EMULATOR_HOST: host }),
  azure: (host: string) => open(`azblob://b?protocol=http&domain=${host}`, AZURE),
};

describe.each(Object.entries(STORES))("%s", (_, openAt) => {
  test.each<[string, Reply]>([
    ["a login page", [200, "<!DOCTYPE html><html><body><p>Sign in<br></body></html>", HTML]],
    ["a web server's 404", [404, "<html><body>Not found</body></html>", HTML]],
    ["nothing", [200]],
    ["garbage", [200, "\u0001{<"]],
  ])("an answer of %s passes for no object, no listing and no write", async (_, reply) => {
    const { host, seen } = await serveStore(() => reply);
    const store = await openAt(host);
    for (const call of [() => store.get("key"), () => store.list(""), () => store.put("key", Buffer.from("x"))]) {
      const { code, message, hint } = await call().then(
        () => ({}),
        (error) => error,
      );
      expect({ code, message, hint }).toEqual({
        code: "STORE_FAILED",
        message: expect.stringContaining("it answered with"),
        hint: expect.stringContaining("no proxy or login page"),
      });
    }
    await store.close?.();
    expect(seen.map(({ method }) => method)).not.toContain("DELETE");
  });
});

test.each<[keyof typeof STORES, Reply]>([
  ["s3", [200, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"]],
  ["s3", [200, "<R><IsTruncated>true</IsTruncated><NextContinuationToken>a</NextContinuationToken></R>"]],
  ["gcs", [200, '{"kind": "storage#objects", "nextPageToken": "a"}', JSON_TYPE]],
  [
    "azure",
    [
      200,
      '<EnumerationResults ContainerName="b"><Blobs></Blobs><NextMarker>a</NextMarker></EnumerationResults>',
      { "content-type": "application/xml" },
    ],
  ],
])("a listing of %s that never ends is an error", async (kind, reply) => {
  const store = await STORES[kind]((await serveStore(() => reply)).host);
  await expect(store.list("")).rejects.toThrow("part of a listing");
});

describe("S3", () => {
  async function requestsOf(
    query: string,
    env = {},
    answer: (request: Seen) => Reply = () => [200, "", { etag: '"1"' }],
  ) {
    const { host, seen } = await serveStore(answer);
    const store = await STORES.s3(host, query, env);
    const error = await store.put("key", Buffer.from("x")).then(
      () => undefined,
      (failure) => failure,
    );
    await store.close?.();
    return { seen, headers: seen.at(-1)?.headers, error };
  }

  test.each([
    [s3Error(503, "SlowDown"), "STORE_FAILED", "limiting requests"],
    [s3Error(500, "InternalError"), "STORE_FAILED", "again later"],
    [s3Error(403, "RequestTimeTooSkewed"), "STORE_FAILED", "clock"],
    [s3Error(404, "NoSuchBucket"), "STORE_FAILED", "Create it"],
    [s3Error(403, "AccessDenied"), "STORE_DENIED", "credentials"],
  ])("the refusal %j has its own next step", async (reply, code, hint) => {
    const { error } = await requestsOf("", { AWS_MAX_ATTEMPTS: "1" }, () => reply);
    expect({ ...error, message: error.message }).toMatchObject({
      code,
      message: expect.stringContaining(`(HTTP ${reply[0]})`),
      hint: expect.stringContaining(hint),
    });
  });

  test.each([
    ["", {}, 3],
    ["", { AWS_MAX_ATTEMPTS: "2" }, 2],
    ["&rate_limiter_capacity=5", {}, 2],
  ])("the SDK repeats a RequestTimeout as %j and %j allow", async (query, env, attempts) => {
    expect((await requestsOf(query, env, () => s3Error(400, "RequestTimeout"))).seen).toHaveLength(attempts);
  });

  test("an empty AWS_REGION hides nothing, and an endpoint needs no region", async () => {
    const signed = async (env: object) => (await requestsOf("", { AWS_REGION: "", ...env })).headers?.authorization;
    expect(await signed({ AWS_DEFAULT_REGION: "eu-west-3" })).toContain("/eu-west-3/s3/");
    expect(await signed({})).toMatch(/\/\w+-\w+-\d\/s3\//);
  });

  test("an endpoint gets checksums only where they are asked for", async () => {
    const hasChecksum = async (query: string, env = {}) =>
      "x-amz-checksum-crc32" in (await requestsOf(query, env)).headers!;
    const env = { AWS_REQUEST_CHECKSUM_CALCULATION: "when_supported" };
    expect([await hasChecksum(""), await hasChecksum("", env)]).toEqual([false, true]);
    expect(await hasChecksum("&request_checksum_calculation=when_required", env)).toBe(false);
  });

  test("`anonymous` signs nothing, `profile` wins over the keys, and `role` signs with what STS gives", async () => {
    expect((await requestsOf("&anonymous=true")).headers).not.toHaveProperty("authorization");
    const file = join(folderWith({ keys: "[team]\naws_access_key_id=TEAM\naws_secret_access_key=s\n" }), "keys");
    expect((await requestsOf("&profile=team", { AWS_SHARED_CREDENTIALS_FILE: file })).headers?.authorization).toContain(
      "=TEAM/",
    );
    const credentials =
      "<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>";
    const sts = await serveStore(() => [
      200,
      `<AssumeRoleResponse><AssumeRoleResult><Credentials>${credentials}</Credentials></AssumeRoleResult></AssumeRoleResponse>`,
    ]);
    const { headers } = await requestsOf("&role=arn:aws:iam::1:role/state", {
      AWS_ENDPOINT_URL_STS: `http://${sts.host}`,
    });
    expect(headers).toMatchObject({ authorization: expect.stringContaining("=ROLE/"), "x-amz-security-token": "t" });
    expect(sts.seen).toMatchObject([{ body: expect.stringContaining("role%2Fstate") }]);
  });

  test.each([
    ["", {}, "s3"],
    ["", { AWS_USE_FIPS_ENDPOINT: "true" }, "s3-fips"],
    ["", { AWS_USE_DUALSTACK_ENDPOINT: "true" }, "s3.dualstack"],
    ["?fips=true&dualstack=true", {}, "s3-fips.dualstack"],
  ])("%j with %j chooses the host %s", async (query, env, host) => {
    const client = await createClient(Object.fromEntries(new URLSearchParams(query)), { ...KEYS, ...env }, new Agent());
    // The request is built, and never sent.
    client.middlewareStack.add(
      () =>
        ({ request }) =>
          Promise.reject(new Error((request as URL).hostname)),
      { step: "build" },
    );
    await expect(client.send(new HeadObjectCommand({ Bucket: "state", Key: "key" }))).rejects.toThrow(
      `state.${host}.us-east-1.amazonaws.com`,
    );
  });

  test.each([
    "fips=yes",
    "ssetype=rot13",
    "role=admin",
    "rate_limiter_capacity=many",
    "request_checksum_calculation=no",
  ])("%s is refused", (query) =>
    expect(STORES.s3("127.0.0.1:1", `&${query}`)).rejects.toMatchObject({ code: "BACKEND_URL_INVALID" }),
  );
});

describe("behind a proxy, with a private authority", () => {
  async function through(url: string, env: Record<string, string>) {
    const { listener, seen } = answering(() => MISSING);
    const proxy = await startProxy(await serveTls(listener));
    const store = await open(url, { ...env, HTTPS_PROXY: proxy.url });
    const outcome = await store.get("key").catch((error) => error);
    await store.close?.();
    return { outcome, tunnel: proxy.seen[0], headers: seen[0]?.headers };
  }
  const S3 = "s3://b?endpoint=s3.corp.invalid&use_path_style=true";
  const GCS = "gs://b?universe_domain=corp.invalid";
  const TOKEN = { GOOGLE_OAUTH_ACCESS_TOKEN: "token", SSL_CERT_FILE: CA_FILE };

  test.each([
    [S3, { ...KEYS, AWS_CA_BUNDLE: CA_FILE }, "s3"],
    [GCS, TOKEN, "storage"],
    ["azblob://b?domain=corp.invalid", { ...AZURE, SSL_CERT_FILE: CA_FILE }, "test"],
  ])("%s is reached", async (url, env, host) => {
    expect(await through(url, env)).toMatchObject({ outcome: undefined, tunnel: `CONNECT ${host}.corp.invalid:443` });
  });

  test("an authority that is not trusted is named as the cause", async () => {
    const { outcome } = await through(GCS, { GOOGLE_OAUTH_ACCESS_TOKEN: "token" });
    expect([outcome.message, outcome.hint]).toEqual([
      expect.stringContaining("not trusted"),
      expect.stringContaining("SSL_CERT_FILE"),
    ]);
  });

  test.each([
    ["", "Bearer token"],
    ["&access_id=me@corp.invalid&private_key_path=key.pem", "Bearer token"],
    ["&anonymous=true", undefined],
    ["&access_id=-", undefined],
  ])("GCS with a token and %j sends %s", async (query, authorization) => {
    const { outcome, headers } = await through(GCS + query, TOKEN);
    expect([outcome, headers!.authorization]).toEqual([undefined, authorization]);
  });
});
