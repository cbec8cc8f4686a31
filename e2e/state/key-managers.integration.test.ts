import { generateKeyPairSync, privateDecrypt, publicEncrypt } from "node:crypto";
import { createServer as createHttpServer, type IncomingMessage } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { createServer as createTlsServer } from "node:tls";
import { asPeer } from "../support/peer.js";
import { selfSigned } from "../support/certificate.js";
import { listen } from "../support/proxies.js";
import { removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startMoto, startVault, stopServers } from "../support/servers.js";

afterAll(removeSandboxes);
afterAll(stopServers);

const PROGRAM = `exports.key = new Thing("a", { key: config.requireSecret("key") }).key;`;
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });

async function deployWith(box: Sandbox, url: string, options = {}): Promise<void> {
  delete box.env.PULUMI_CONFIG_PASSPHRASE;
  await box.ok(["stack", "init", "dev", "--secrets-provider", url], options);
  await box.ok("config set --secret key hush-hush", options);
  await box.program(PROGRAM).ok("up --yes --skip-preview", options);
  expect((await box.ok("stack output key --show-secrets")).stdout).toBe("hush-hush\n");
}

describe.each([
  ["Vault", startVault, () => "hashivault://state"],
  [
    "AWS KMS",
    startMoto,
    (env) => `awskms://alias/state?region=us-east-1&awssdk=v2&context_team=core&endpoint=${env.AWS_ENDPOINT_URL}`,
  ],
] as [string, typeof startVault, (env: Record<string, string>) => string][])("%s", (_, start, urlOf) => {
  let env: Record<string, string>;
  beforeAll(async () => void (env = await start()));

  test("Pulumi reads what we encrypt, and we read what it does", async () => {
    const [ours, theirs] = [new Sandbox(env), new Sandbox(env)];
    await deployWith(ours, urlOf(env));
    await ours.ok("up --yes --skip-preview --expect-no-changes", asPeer(ours));
    await deployWith(theirs, urlOf(env), asPeer(theirs));
  });

  test("a stack changes to it from a passphrase, but not to a key that cannot be used", async () => {
    const box = await Sandbox.create(env);
    await box.ok("config set --secret key hush-hush");
    await box.up(PROGRAM);
    expect(
      await box.fails(["stack", "change-secrets-provider", urlOf(env).replace("state", "absent")], {
        env: { VAULT_SERVER_TOKEN: "wrong" },
      }),
    ).toContain("cannot be used");
    await box.ok(["stack", "change-secrets-provider", urlOf(env)]);
    expect(await box.up(undefined, "--expect-no-changes", { env: { PULUMI_CONFIG_PASSPHRASE: undefined } })).toEqual(
      [],
    );
  });
});

test("Vault with TLS is trusted through VAULT_CACERT, and says so when it is not", async () => {
  const { VAULT_ADDR: plain = "", ...env } = await startVault();
  const box = new Sandbox(env);
  const { path, ...tls } = selfSigned(box.root);
  const front = await listen(
    createTlsServer(tls, (socket) =>
      pipeline(socket, connect(Number(new URL(plain).port), "127.0.0.1"), socket, () => {}),
    ),
  );
  box.env.VAULT_SERVER_URL = `https://127.0.0.1:${front.port}`;
  expect(await box.fails("stack init dev --secrets-provider hashivault://state")).toMatch(
    /not trusted[^]*VAULT_CACERT/,
  );
  box.env.VAULT_CACERT = path;
  await deployWith(box, "hashivault://state").finally(front.close);
});

test("AWS KMS assumes a role, trusts AWS_CA_BUNDLE, and prints no warning", async () => {
  const env = await startMoto();
  const box = new Sandbox(env);
  const { path, ...tls } = selfSigned(box.root);
  const port = Number(new URL(env.AWS_ENDPOINT_URL!).port);
  const front = await listen(
    createTlsServer(tls, (socket) => pipeline(socket, connect(port, "127.0.0.1"), socket, () => {})),
  );
  box.env.AWS_ENDPOINT_URL = `https://127.0.0.1:${front.port}`;
  const key = "awskms://alias/state?region=us-east-1&role=arn:aws:iam::123456789012:role/deploy";
  const init = ["stack", "init", "dev", "--secrets-provider", key];
  expect(await box.fails(init)).toMatch(/not trusted[^]*AWS_CA_BUNDLE/);
  expect((await box.ok(init, { env: { AWS_CA_BUNDLE: path } }).finally(front.close)).stderr).toBe("");
});

// Neither of these two has a server that runs locally, so the real SDKs talk to the few routes that they need.
test("GCP KMS", async () => {
  const name = "projects/p/locations/global/keyRings/r/cryptoKeys/state";
  const server = await listen(
    createHttpServer(async (request, response) => {
      const { plaintext, ciphertext } = JSON.parse(await text(request));
      if (!request.url?.startsWith(`/v1/${name}:`) || !request.headers.authorization)
        return void response.writeHead(404).end("{}");
      const convert = (value: string | undefined, cipher: typeof publicEncrypt) =>
        value && cipher(rsa.privateKey, Buffer.from(value, "base64")).toString("base64");
      response.end(
        JSON.stringify({
          ciphertext: convert(plaintext, publicEncrypt),
          plaintext: convert(ciphertext, privateDecrypt),
        }),
      );
    }),
  );
  // The SDK signs its own token with this key. The proxy setting keeps any other call on loopback too.
  const credentials = {
    type: "service_account",
    project_id: "p",
    client_email: "test@example.invalid",
    private_key: rsa.privateKey.export({ type: "pkcs8", format: "pem" }),
  };
  const env = {
    GOOGLE_CREDENTIALS: JSON.stringify(credentials),
    HTTPS_PROXY: `http://127.0.0.1:${server.port}`,
    NO_PROXY: "127.0.0.1",
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS: `http://127.0.0.1:${server.port}/`,
  };
  await deployWith(new Sandbox(env), `gcpkms://${name}`).finally(server.close);
});

test("Azure Key Vault", async () => {
  const box = new Sandbox();
  const { path: cert, ...tls } = selfSigned(box.root);
  let wrapped = "";
  async function answer(request: IncomingMessage): Promise<[number, object]> {
    if (request.url?.startsWith("/token"))
      return [
        200,
        {
          access_token: "test",
          expires_on: String(Math.floor(Date.now() / 1000) + 3600),
          resource: "r",
          token_type: "Bearer",
        },
      ];
    if (!request.headers.authorization) return [401, {}];
    const encrypts = request.url?.includes("/encrypt");
    const value = (encrypts ? publicEncrypt : privateDecrypt)(
      rsa.privateKey,
      Buffer.from(JSON.parse(await text(request)).value, "base64url"),
    ).toString("base64url");
    if (encrypts) wrapped = value;
    return [200, { value }];
  }
  const server = await listen(
    createHttpsServer(tls, async (request, response) => {
      const [status, body] = await answer(request);
      // The SDK wants the vault's host to end with that of the resource.
      const challenge = `Bearer authorization="https://127.0.0.1/tenant", resource="test://0.0.1"`;
      response
        .writeHead(status, { "content-type": "application/json", "www-authenticate": challenge })
        .end(JSON.stringify(body));
    }),
  );
  Object.assign(box.env, {
    NODE_EXTRA_CA_CERTS: cert,
    AZURE_TOKEN_CREDENTIALS: "ManagedIdentityCredential",
    IDENTITY_ENDPOINT: `https://127.0.0.1:${server.port}/token`,
    IDENTITY_HEADER: "test",
  });
  await deployWith(box, `azurekeyvault://127.0.0.1:${server.port}/keys/state`).finally(server.close);
  expect(box.read("Pulumi.dev.yaml")).toContain(`encryptedkey: ${Buffer.from(wrapped).toString("base64")}`);
});
