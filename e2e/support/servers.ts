// Real servers on loopback, each on a free port and with a folder of its own.
import { type ChildProcess, execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand, PutBucketPolicyCommand, S3Client } from "@aws-sdk/client-s3";
import { BlobServiceClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import pg from "pg";
import { selfSigned } from "./certificate.js";
import { eventually, OFFLINE } from "./sandbox.js";
import { TOOLS } from "./tool-paths.js";

export const STORES = ["file", "s3", "gcs", "azure", "postgres"] as const;
export type StoreKind = (typeof STORES)[number] | "pgbouncer";

export interface StoreServer {
  /** Zero for files. */
  port: number;
  /** The settings for an empty store of this name, perhaps through a proxy on another port. */
  backend(name: string, port?: number): Record<string, string> & { PULUMI_BACKEND_URL: string };
}

const children: ChildProcess[] = [];
const folders: string[] = [];
/** Neither PostgreSQL nor PgBouncer runs as root. */
const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const AWS = { AWS_ACCESS_KEY_ID: "test", AWS_SECRET_ACCESS_KEY: "testtest", AWS_REGION: "us-east-1" };

export async function stopServers(): Promise<void> {
  const running = children.splice(0).filter(({ exitCode, signalCode }) => exitCode === null && signalCode === null);
  await Promise.all(
    running.map(
      (child) => (child.kill(child.spawnfile.endsWith("postgres") ? "SIGQUIT" : "SIGKILL"), once(child, "exit")),
    ),
  );
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "purlin-server-"));
  chmodSync(folder, 0o777);
  folders.push(folder);
  return folder;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `prepare` is repeated until it succeeds, which is also how the server is known to be up. */
async function serve(
  program: string,
  args: string,
  prepare: () => Promise<unknown>,
  options: SpawnOptions = {},
): Promise<void> {
  const folder = newFolder();
  const child = spawn(join(TOOLS, program), args.split(" "), {
    cwd: folder,
    stdio: "ignore",
    ...options,
    env: { PATH: process.env.PATH, HOME: folder, ...OFFLINE, ...options.env },
  });
  children.push(child);
  await once(child, "spawn");
  await eventually(
    () =>
      prepare().then(
        () => true,
        () => false,
      ),
    `${program} is up`,
  );
}

async function post(url: string, body: object, headers: Record<string, string> = {}): Promise<Response> {
  const response = await fetch(url, {
    method: "POST",
    body: JSON.stringify(body),
    headers: { "content-type": "application/json", ...headers },
  });
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response;
}

export async function startStore(kind: StoreKind): Promise<StoreServer> {
  if (kind === "file") {
    const folder = newFolder();
    return { port: 0, backend: (name) => ({ PULUMI_BACKEND_URL: `file://${folder}/${name}` }) };
  }
  const port = await freePort();
  const start = { s3: startMinio, gcs: startGcs, azure: startAzurite, postgres: startPostgres, pgbouncer: startPooler };
  return { port, backend: await start[kind](port) };
}

async function startMinio(port: number): Promise<StoreServer["backend"]> {
  const credentials = { accessKeyId: AWS.AWS_ACCESS_KEY_ID, secretAccessKey: AWS.AWS_SECRET_ACCESS_KEY };
  const client = new S3Client({
    endpoint: `http://127.0.0.1:${port}`,
    region: AWS.AWS_REGION,
    forcePathStyle: true,
    credentials,
  });
  const env = {
    MINIO_ROOT_USER: "test",
    MINIO_ROOT_PASSWORD: "testtest",
    MINIO_UPDATE: "off",
    MINIO_BROWSER: "off",
    MINIO_CALLHOME_ENABLE: "off",
  };
  await serve(
    "conda/bin/minio",
    `server data --address 127.0.0.1:${port}`,
    () => client.send(new CreateBucketCommand({ Bucket: "state" })),
    { env },
  );
  // A proxy that changes a request has to drop its signature.
  const Statement = [
    { Effect: "Allow", Principal: "*", Action: "s3:*", Resource: ["arn:aws:s3:::state", "arn:aws:s3:::state/*"] },
  ];
  await client.send(
    new PutBucketPolicyCommand({ Bucket: "state", Policy: JSON.stringify({ Version: "2012-10-17", Statement }) }),
  );
  client.destroy();
  return (name, at = port) => ({
    ...AWS,
    PULUMI_BACKEND_URL: `s3://state/${name}?endpoint=http://127.0.0.1:${at}&s3ForcePathStyle=true&region=us-east-1`,
  });
}

async function startGcs(port: number): Promise<StoreServer["backend"]> {
  const args = `-scheme http -host 127.0.0.1 -port ${port} -backend memory -public-host 127.0.0.1:${port} -log-level error`;
  await serve("go/fake-gcs-server", args, () => post(`http://127.0.0.1:${port}/storage/v1/b`, { name: "state" }));
  return (name, at = port) => ({ PULUMI_BACKEND_URL: `gs://state/${name}`, STORAGE_EMULATOR_HOST: `127.0.0.1:${at}` });
}

async function startAzurite(port: number): Promise<StoreServer["backend"]> {
  const key = "dGVzdA==";
  const client = new BlobServiceClient(`http://127.0.0.1:${port}/test`, new StorageSharedKeyCredential("test", key), {
    retryOptions: { maxTries: 1 },
  });
  const args = `--blobHost 127.0.0.1 --blobPort ${port} --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent`;
  await serve("azurite/node_modules/.bin/azurite-blob", args, () => client.createContainer("state"), {
    env: { AZURITE_ACCOUNTS: `test:${key}` },
  });
  return (name, at = port) => ({
    PULUMI_BACKEND_URL: `azblob://state/${name}?protocol=http&domain=127.0.0.1:${at}`,
    AZURE_STORAGE_ACCOUNT: "test",
    AZURE_STORAGE_KEY: key,
  });
}

/** With TLS, which it does not demand. `certificate` is the path of its own, which is for 127.0.0.1 only. */
export async function startPostgresWithTls(): Promise<StoreServer & { certificate: string }> {
  const folder = newFolder();
  const { path } = selfSigned(folder);
  if (UNPRIVILEGED) chownSync(join(folder, "key.pem"), UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  const port = await freePort();
  const flags = ` -c ssl=on -c ssl_cert_file=${path} -c ssl_key_file=${join(folder, "key.pem")}`;
  return { port, backend: await startPostgres(port, flags), certificate: path };
}

/** PostgreSQL behind PgBouncer, which gives each transaction whichever of three connections is free. */
async function startPooler(port: number): Promise<StoreServer["backend"]> {
  const behind = await freePort();
  const backend = await startPostgres(behind);
  const folder = newFolder();
  const settings = [
    ...["[databases]", `postgres = host=127.0.0.1 port=${behind}`, "[pgbouncer]"],
    ...["listen_addr = 127.0.0.1", `listen_port = ${port}`, "unix_socket_dir =", "auth_type = trust"],
    ...[`auth_file = ${folder}/users`, "pool_mode = transaction", "default_pool_size = 3", "server_round_robin = 1"],
  ];
  writeFileSync(join(folder, "settings"), settings.join("\n"));
  writeFileSync(join(folder, "users"), '"test" ""\n"reader" ""\n');
  const libraries = join(TOOLS, "pgbouncer/usr/lib");
  const LD_LIBRARY_PATH = (existsSync(libraries) ? readdirSync(libraries) : [])
    .map((name) => join(libraries, name))
    .join(":");
  const options = { ...UNPRIVILEGED, env: { LD_LIBRARY_PATH } };
  await serve("pgbouncer/usr/sbin/pgbouncer", `${folder}/settings`, () => sql(port, "SELECT 1"), options);
  // Without this parameter, Pulumi's driver spreads a query over two transactions.
  return (name, at = port) => ({ PULUMI_BACKEND_URL: `${backend(name, at).PULUMI_BACKEND_URL}&binary_parameters=yes` });
}

export async function sql(port: number, text: string, database = "postgres"): Promise<pg.QueryResultRow[]> {
  const client = new pg.Client({ host: "127.0.0.1", port, user: "test", database, ssl: false });
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** It also has the role `reader`, which may only read. */
async function startPostgres(port: number, flags = ""): Promise<StoreServer["backend"]> {
  const data = join(newFolder(), "data");
  execFileSync(join(TOOLS, "conda/bin/initdb"), ["-D", data, "-U", "test", "--auth=trust", "--no-sync"], {
    ...UNPRIVILEGED,
    cwd: tmpdir(),
    stdio: "pipe",
  });
  await serve(
    "conda/bin/postgres",
    `-D ${data} -p ${port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off${flags}`,
    () => sql(port, "CREATE ROLE reader LOGIN IN ROLE pg_read_all_data"),
    UNPRIVILEGED,
  );
  return (name, at = port) => ({
    PULUMI_BACKEND_URL: `postgres://test:unused@127.0.0.1:${at}/postgres?sslmode=disable&table=t_${name.replace(/\W/g, "_")}`,
  });
}

/** With the transit key `state`. */
export async function startVault(): Promise<Record<string, string>> {
  const host = `127.0.0.1:${await freePort()}`;
  const headers = { "X-Vault-Token": "test" };
  const mount = () => post(`http://${host}/v1/sys/mounts/transit`, { type: "transit" }, headers);
  await serve(
    "conda/bin/vault",
    `server -dev -dev-listen-address=${host} -dev-root-token-id=test -dev-no-store-token`,
    mount,
  );
  await post(`http://${host}/v1/transit/keys/state`, {}, headers);
  return {
    VAULT_ADDR: `http://${host}`,
    VAULT_SERVER_URL: `http://${host}`,
    VAULT_TOKEN: "test",
    VAULT_SERVER_TOKEN: "test",
  };
}

/** With the key `alias/state`. */
export async function startMoto(): Promise<Record<string, string>> {
  const port = await freePort();
  const authorization =
    "AWS4-HMAC-SHA256 Credential=test/20200101/us-east-1/kms/aws4_request, SignedHeaders=host, Signature=0";
  const call = (action: string, body: object) =>
    post(`http://127.0.0.1:${port}/`, body, {
      authorization,
      "x-amz-target": `TrentService.${action}`,
      "content-type": "application/x-amz-json-1.1",
    });
  await serve("python/bin/moto_server", `-H 127.0.0.1 -p ${port}`, async () => {
    const { KeyMetadata } = (await (await call("CreateKey", {})).json()) as { KeyMetadata: { KeyId: string } };
    await call("CreateAlias", { AliasName: "alias/state", TargetKeyId: KeyMetadata.KeyId });
  });
  return { ...AWS, AWS_ENDPOINT_URL: `http://127.0.0.1:${port}` };
}

/** Verdaccio, which lets anybody publish and asks no other registry. Gives its host. */
export async function startRegistry(): Promise<string> {
  const host = `127.0.0.1:${await freePort()}`;
  const config = join(newFolder(), "config.yaml");
  const packages = { "**": { access: "$all", publish: "$all" } };
  writeFileSync(config, JSON.stringify({ storage: "./storage", uplinks: {}, packages, web: { enable: false } }));
  await serve("verdaccio/node_modules/.bin/verdaccio", `--config ${config} --listen ${host}`, () =>
    fetch(`http://${host}/-/ping`),
  );
  return host;
}

/** With the user `tester`, whose token it gives. */
export async function startGitea(): Promise<{ url: string; token: string }> {
  const [folder, port] = [newFolder(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  const settings = [
    ...[
      "[server]",
      "HTTP_ADDR = 127.0.0.1",
      `HTTP_PORT = ${port}`,
      `ROOT_URL = ${url}`,
      "DISABLE_SSH = true",
      "OFFLINE_MODE = true",
    ],
    ...[
      "[database]",
      "DB_TYPE = sqlite3",
      "[security]",
      "INSTALL_LOCK = true",
      "[cron.update_checker]",
      "ENABLED = false",
    ],
  ];
  const config = join(folder, "app.ini");
  writeFileSync(config, settings.join("\n"));
  if (UNPRIVILEGED) chownSync(config, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  const options = {
    ...UNPRIVILEGED,
    env: { PATH: process.env.PATH, HOME: folder, USER: "tester", GITEA_WORK_DIR: folder },
  };
  await serve("gitea/bin/gitea", `web --config ${config}`, () => fetch(`${url}/api/healthz`), options);
  const user =
    "admin user create --username tester --random-password --email tester@example.test --must-change-password=false";
  const args = `${user} --access-token --access-token-scopes all --config ${config}`.split(" ");
  const output = execFileSync(join(TOOLS, "gitea/bin/gitea"), args, { ...options, cwd: folder, encoding: "utf8" });
  return { url, token: /[\da-f]{40}/.exec(output)?.[0] ?? "" };
}
