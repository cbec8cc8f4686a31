// Vault and AWS KMS are played by a server on loopback. The clients of GCP and Azure are replaced, since they sign in first.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { jest } from "@jest/globals";
import { Keyring } from "../src/index.js";

const flipped = (bytes: Uint8Array) => Buffer.from(bytes.map((byte) => byte ^ 0xff));
const flipped64 = (text: string) => flipped(Buffer.from(text, "base64")).toString("base64");
let seen: unknown[] = [];
beforeEach(() => void (seen = []));

jest.unstable_mockModule("@google-cloud/kms", () => ({
  KeyManagementServiceClient: class {
    constructor(options: object) {
      seen.push(options);
    }
    encrypt = async ({ name, plaintext }) => (seen.push(name), [{ ciphertext: flipped(plaintext) }]);
    decrypt = async ({ ciphertext }) => [{ plaintext: flipped(ciphertext) }];
    close = async () => undefined;
  },
}));
jest.unstable_mockModule("@azure/identity", () => ({ DefaultAzureCredential: class {} }));
jest.unstable_mockModule("@azure/keyvault-keys", () => ({
  CryptographyClient: class {
    constructor(url: string) {
      seen.push(url);
    }
    encrypt = async ({ algorithm, plaintext }) => (seen.push(algorithm), { result: flipped(plaintext) });
    decrypt = async ({ ciphertext }) => ({ result: flipped(ciphertext) });
  },
}));

const server = createServer(async (request, response) => {
  const body = await json(request);
  const { url = "", headers } = request;
  seen.push({ url, headers, body });
  if (headers["x-amz-target"] === "TrentService.Encrypt")
    response.end(JSON.stringify({ CiphertextBlob: flipped64(body.Plaintext) }));
  else if (headers["x-amz-target"]) response.end(JSON.stringify({ Plaintext: flipped64(body.CiphertextBlob) }));
  else if (headers["x-vault-token"] !== "test") response.writeHead(403).end('{"errors":["permission denied"]}');
  else if (url.includes("/encrypt/"))
    response.end(JSON.stringify({ data: { ciphertext: `vault:v1:${flipped64(body.plaintext)}` } }));
  else response.end(JSON.stringify({ data: { plaintext: flipped64(body.ciphertext.slice("vault:v1:".length)) } }));
});
let address: string;
beforeAll(async () => {
  process.env.AWS_EC2_METADATA_DISABLED = "true";
  await once(server.listen(0, "127.0.0.1"), "listening");
  address = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
});
afterAll(() => void server.close().closeAllConnections());

/** Returns the wrapped key, as state stores it. */
async function roundTrip(url: string, env: Record<string, string> = {}): Promise<string> {
  const { provider, encrypt } = await new Keyring({ env, cwd: "/" }).create(url);
  expect(provider).toMatchObject({ type: "cloud", state: { url } });
  expect(await new Keyring({ env, cwd: "/" }).open(provider).decrypt(await encrypt(["hush"]))).toEqual(["hush"]);
  return Buffer.from(provider.state!.encryptedkey as string, "base64").toString();
}

test("Vault's transit engine wraps the key", async () => {
  const env = { VAULT_ADDR: `${address}/`, VAULT_TOKEN: "test", VAULT_NAMESPACE: "team" };
  expect(await roundTrip("hashivault://my key?engine=keys/transit", env)).toMatch(/^vault:v1:/);
  expect(seen).toMatchObject([
    { url: "/v1/keys/transit/encrypt/my%20key", headers: { "x-vault-namespace": "team" } },
    { url: "/v1/keys/transit/decrypt/my%20key" },
  ]);
});

test("a key manager's refusal names the key and the cause", async () => {
  await expect(roundTrip("hashivault://k", { VAULT_ADDR: address, VAULT_TOKEN: "wrong" })).rejects.toMatchObject({
    code: "KEY_MANAGER_FAILED",
    message: "the key hashivault://k cannot be used: Vault answered 403: permission denied",
  });
  await expect(roundTrip("hashivault://k")).rejects.toThrow("VAULT_ADDR is not set");
});

test("AWS KMS gets the region of the key's ARN, and the encryption context", async () => {
  const arn = "arn:aws:kms:eu-west-1:111122223333:key/1";
  await roundTrip(`awskms:///${arn}?endpoint=${address}&context_team=a`, {
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_REGION: "us-east-1",
  });
  const EncryptionContext = { team: "a" };
  expect(seen).toMatchObject([
    { body: { KeyId: arn, EncryptionContext }, headers: { authorization: expect.stringContaining("/eu-west-1/kms/") } },
    { body: { EncryptionContext } },
  ]);
});

test("GCP KMS gets the credentials and the endpoint of the environment, and broken ones are not quoted", async () => {
  const name = "projects/p/locations/l/keyRings/r/cryptoKeys/k";
  const env = {
    GOOGLE_CREDENTIALS: '{"type":"test"}',
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS: "http://127.0.0.1:9/",
  };
  await roundTrip(`gcpkms://${name}`, env);
  expect(seen.slice(0, 2)).toMatchObject([
    { credentials: { type: "test" }, apiEndpoint: "127.0.0.1", port: 9, protocol: "http" },
    name,
  ]);
  await expect(roundTrip(`gcpkms://${name}`, { GOOGLE_CREDENTIALS: "{hush" })).rejects.toThrow(
    /GOOGLE_CREDENTIALS is not valid JSON$/,
  );
});

test("Azure's wrapped key is stored in unpadded base64url, as Pulumi stores it", async () => {
  expect(await roundTrip("azurekeyvault://vault.test/keys/k")).toMatch(/^[\w-]{43}$/);
  expect(seen.slice(0, 2)).toEqual(["https://vault.test/keys/k", "RSA-OAEP-256"]);
});
