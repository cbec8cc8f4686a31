// Providers on a real Vault, on moto, and on the real `sops` with age.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, sign } from "node:crypto";
import { delimiter, join } from "node:path";
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { PutParameterCommand, SSMClient } from "@aws-sdk/client-ssm";
import { call, open } from "../../packages/environment-providers/test/support.js";
import { OFFLINE, removeSandboxes, Sandbox } from "../support/sandbox.js";
import { startMoto, startStore, startVault, stopServers } from "../support/servers.js";
import { TOOLS } from "../support/tool-paths.js";

afterAll(stopServers);
afterAll(removeSandboxes);
beforeAll(() => void Object.assign(process.env, OFFLINE));

const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

/** As a CI service would issue it. */
function tokenOf(claims: object): string {
  const parts = [
    { alg: "RS256" },
    { ...claims, iat: Math.floor(Date.now() / 1000), exp: Math.floor(Date.now() / 1000) + 600 },
  ];
  const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

test("Vault: a job's token logs in, and reads what its role may", async () => {
  const { VAULT_ADDR: address, VAULT_TOKEN: root } = await startVault();
  for (const [path, body] of Object.entries({
    "secret/data/db": { data: { password: "hush-hush", port: 5432 } },
    "secret/data/other": { data: { password: "not-theirs" } },
    "sys/policies/acl/db": { policy: 'path "secret/data/db" { capabilities = ["read"] }' },
    "sys/auth/jwt": { type: "jwt" },
    "auth/jwt/config": { jwt_validation_pubkeys: [publicKey.export({ type: "spki", format: "pem" })] },
    "auth/jwt/role/deploy": { role_type: "jwt", user_claim: "sub", bound_subject: "main", token_policies: ["db"] },
  })) {
    const response = await fetch(`${address}/v1/${path}`, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "x-vault-token": root },
    });
    expect([path, response.ok]).toEqual([path, true]);
  }
  const read = (login: object, path: string, env = {}) =>
    open(
      {
        login: call("vault-login", { address, ...login }),
        got: call("vault-secrets", { login: "${login}", read: { db: { path } } }),
      },
      env,
    );
  const [jwt, main] = [{ jwt: { role: "deploy" } }, { PURLIN_OIDC_TOKEN: tokenOf({ sub: "main" }) }];

  const { shown, masked } = await read(jwt, "secret/data/db", main);
  expect([shown.got.db.data, masked.got, masked.login.token]).toEqual([
    { password: "hush-hush", port: 5432 },
    { db: "[secret]" },
    "[secret]",
  ]);
  expect((await read(jwt, "secret/data/other", main)).problems).toEqual([expect.stringContaining("permission denied")]);
  expect((await read(jwt, "secret/data/db", { PURLIN_OIDC_TOKEN: tokenOf({ sub: "fork" }) })).problems).toEqual([
    expect.stringContaining("subject"),
  ]);
  expect((await read({ token: { token: root, policies: ["db"] } }, "secret/data/other")).problems).toEqual([
    expect.stringContaining("permission denied"),
  ]);
  const ambient = { VAULT_ADDR: address, VAULT_TOKEN: root };
  expect((await read({}, "secret/data/other", ambient)).shown.got.db.data).toEqual({ password: "not-theirs" });
  expect((await read({}, "secret/data/absent", ambient)).problems).toEqual([
    expect.stringContaining("for db: Vault answered 404"),
  ]);
});

test("AWS: a role is assumed with a job's token or the machine's keys, and reads secrets and parameters", async () => {
  const env = await startMoto();
  const settings = {
    endpoint: env.AWS_ENDPOINT_URL,
    region: "eu-west-1",
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  };
  const [secrets, parameters] = [new SecretsManagerClient(settings), new SSMClient(settings)];
  await secrets.send(new CreateSecretCommand({ Name: "db", SecretString: "older" }));
  await secrets.send(new PutSecretValueCommand({ SecretId: "db", SecretString: "hush-hush" }));
  await secrets.send(new CreateSecretCommand({ Name: "binary", SecretBinary: Uint8Array.of(0, 255) }));
  await parameters.send(new PutParameterCommand({ Name: "/plain", Type: "String", Value: "vpc-1" }));
  await parameters.send(new PutParameterCommand({ Name: "/secure", Type: "SecureString", Value: "hush-too" }));
  const where = { region: "eu-west-1", login: "${login}" };
  const values = (secretId: string) => ({
    login: call("aws-login", {
      oidc: { roleArn: "arn:aws:iam::123456789012:role/deploy", sessionName: "purlin", duration: "30m" },
    }),
    secrets: call("aws-secrets", {
      ...where,
      get: { now: { secretId }, old: { secretId: "db", versionStage: "AWSPREVIOUS" }, bytes: { secretId: "binary" } },
    }),
    parameters: call("aws-parameter-store", {
      ...where,
      get: { plain: { name: "/plain" }, secure: { name: "/secure", decrypt: true } },
    }),
  });
  for (const given of [env, { AWS_ENDPOINT_URL: env.AWS_ENDPOINT_URL, PURLIN_OIDC_TOKEN: tokenOf({ sub: "main" }) }]) {
    const { shown, masked, problems } = await open(values("db"), given);
    expect([problems, shown.secrets, shown.parameters]).toEqual([
      [],
      { now: "hush-hush", old: "older", bytes: "AP8=" },
      { plain: "vpc-1", secure: "hush-too" },
    ]);
    expect(masked).toMatchObject({
      login: "[secret]",
      secrets: { now: "[secret]" },
      parameters: { plain: "vpc-1", secure: "[secret]" },
    });
  }
  expect((await open(values("absent"), env)).problems).toEqual([
    expect.stringContaining("for now: Secrets Manager can't find"),
  ]);
});

test("sops: a file under an age key gives the credentials of the state store", async () => {
  const { PULUMI_BACKEND_URL, AWS_REGION, ...keys } = (await startStore("s3")).backend("sops");
  const box = new Sandbox({ PULUMI_BACKEND_URL, AWS_REGION });
  const bin = join(TOOLS, "sops/bin");
  const identity = execFileSync(join(bin, "age-keygen"), { encoding: "utf8", stdio: "pipe" });
  const flags = ["--age", /age1\w+/.exec(identity)![0], "--filename-override", "keys.yaml"];
  box.write(
    "keys.yaml",
    execFileSync(join(bin, "sops"), ["encrypt", ...flags], { input: JSON.stringify({ keys, port: 5432 }) }),
  );
  box.write(
    "environments/shop/dev.yaml",
    "values:\n  file: {fn::open::sops: {file: ../../keys.yaml}}\n  backendVariables: ${file.keys}\n  pulumiConfig: {port: '${file.port}'}\n",
  );
  box.write("Pulumi.dev.yaml", "environment: [shop/dev]\n");
  Object.assign(box.env, { PATH: [bin, box.env.PATH].join(delimiter), SOPS_AGE_KEY: identity });

  await box.ok("stack init dev");
  await box.up(`exports.port = config.requireSecret("port"); exports.leaked = "AWS_SECRET_ACCESS_KEY" in process.env;`);
  expect(JSON.parse((await box.ok("stack output --json --show-secrets")).stdout)).toEqual({
    port: "5432",
    leaked: false,
  });
  expect(await box.fails("preview", { env: { SOPS_AGE_KEY: undefined } })).toMatch(/dev.yaml:2:\d+: .*sops/);
});
