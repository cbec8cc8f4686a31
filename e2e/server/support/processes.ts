// `purlin serve` and PostgreSQL as processes on loopback, which a test may kill and start again.
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { listen } from "../../support/proxies.js";
import { type Env, eventually, PURLIN, Sandbox } from "../../support/sandbox.js";
import { TOOLS } from "../../support/tool-paths.js";

export const ADMIN_TOKEN = "the-first-token-of-a-test";
export const MASTER_KEY: string = Buffer.alloc(32, 7).toString("base64");
const NOBODY = 65534;

const children: ChildProcess[] = [];
const folders: string[] = [];

export async function stopProcesses(): Promise<void> {
  for (const child of children.splice(0).reverse())
    await stop(child, child.spawnfile.endsWith("postgres") ? "SIGQUIT" : "SIGKILL");
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

async function stop(child: ChildProcess, signal: NodeJS.Signals): Promise<number | null> {
  if (child.exitCode === null && child.signalCode === null)
    await Promise.all([once(child, "exit"), child.kill(signal)]);
  return child.exitCode;
}

export function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "purlin-serve-"));
  folders.push(folder);
  return folder;
}

export interface Instance {
  readonly url: string;
  readonly port: number;
  readonly child: ChildProcess;
  output(): string;
  /** Gives its exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export async function serve(args: readonly string[] = ["--data", newFolder()], env: Env = {}): Promise<Instance> {
  const child = spawn(
    process.execPath,
    [PURLIN, "serve", ...(args.includes("--port") ? [] : ["--port", "0"]), ...args],
    {
      env: { PURLIN_SERVER_ADMIN_TOKEN: ADMIN_TOKEN, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    },
  );
  children.push(child);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk: Buffer) => (output += chunk.toString()));
  await eventually(() => /Listening on .*\n/.test(output) || child.exitCode !== null, "the server listens");
  const url = /Listening on (\S+)/.exec(output)?.[1];
  if (!url) throw new Error(`the server did not start:\n${output}`);
  return {
    url,
    port: Number(new URL(url).port),
    child,
    output: () => output,
    stop: (signal = "SIGTERM") => stop(child, signal),
  };
}

export function serveOn(database: string, ...args: string[]): Promise<Instance> {
  return serve(["--database", database, ...args], { PURLIN_SERVER_MASTER_KEY: MASTER_KEY });
}

/** It names the server, so that no tool falls back to a hosted one. */
export function sandboxOn(url: string, env: Env = {}): Sandbox {
  return new Sandbox({
    PULUMI_BACKEND_URL: url,
    PULUMI_API: url,
    PULUMI_ACCESS_TOKEN: ADMIN_TOKEN,
    PULUMI_CONFIG_PASSPHRASE: undefined,
    ...env,
  });
}

export interface Postgres {
  /** Gives the URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Kills every process of it at once, and lets it recover. */
  crash(): Promise<void>;
}

export async function startPostgres(): Promise<Postgres> {
  const folder = newFolder();
  chmodSync(folder, 0o777);
  const data = join(folder, "data");
  const options = { cwd: folder, ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }) };
  execFileSync(join(TOOLS, "conda/bin/initdb"), ["-D", data, "-U", "test", "--auth=trust", "--no-sync"], {
    ...options,
    stdio: "pipe",
  });
  const free = await listen(createServer());
  free.close();
  const urlOf = (database: string): string => `postgres://test@127.0.0.1:${free.port}/${database}`;
  async function query(text: string): Promise<boolean> {
    const client = new pg.Client(urlOf("postgres")).on("error", () => undefined);
    await client.connect();
    await client.query(text).finally(() => client.end());
    return true;
  }
  let child: ChildProcess | undefined;
  function start(): Promise<void> {
    // The server has to overrule the last setting, which would lose what it has acknowledged.
    const settings = ["unix_socket_directories=", "wal_writer_delay=10s", "synchronous_commit=off"].flatMap((each) => [
      "-c",
      each,
    ]);
    return eventually(() => {
      // It exits at once for as long as a process of the run before it is left.
      if (!child || child.exitCode !== null || child.signalCode !== null) {
        const args = ["-D", data, "-p", String(free.port), "-h", "127.0.0.1", ...settings];
        child = spawn(join(TOOLS, "conda/bin/postgres"), args, { ...options, stdio: "ignore" });
        children.push(child);
      }
      return query("select 1").catch(() => false);
    }, "PostgreSQL is up");
  }
  await start();
  let databases = 0;
  return {
    async createDatabase() {
      const name = `d${++databases}`;
      await query(`create database ${name}`);
      return urlOf(name);
    },
    async crash() {
      if (!child) return;
      // Stopped first, so that it starts no further process and tells none to tidy up.
      child.kill("SIGSTOP");
      for (const pid of childrenOf(child)) process.kill(pid, "SIGKILL");
      await stop(child, "SIGKILL");
      await start();
    },
  };
}

function childrenOf({ pid }: ChildProcess): number[] {
  const table = execFileSync("ps", ["-A", "-o", "ppid=,pid="], { encoding: "utf8" });
  return [...table.matchAll(/(\d+) +(\d+)/g)].filter((row) => Number(row[1]) === pid).map((row) => Number(row[2]));
}
