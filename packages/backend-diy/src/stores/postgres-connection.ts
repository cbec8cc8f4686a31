// Connects as Pulumi's driver, lib/pq, does: the URL wins over the PG* variables, and TLS is the default.
import { existsSync, readFileSync } from "node:fs";
import { Socket } from "node:net";
import { join, resolve } from "node:path";
import type { ConnectionOptions } from "node:tls";
import { trustedCertificates } from "@purlin/http";
import { errnoOf, messageOf } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import pg from "pg";
import { callTimeoutMs } from "./resilient.js";
import { invalidUrl, isTrue } from "./url.js";

export interface Database {
  readonly query: <Row extends object>(text: string, values?: readonly unknown[]) => Promise<Row[]>;
  /** Commits if `work` succeeds. It leaves nothing on the session, so a pooler may share that. */
  transaction(work: (query: Database["query"]) => Promise<void>): Promise<void>;
  /** Known once a query has been answered. */
  security(): string;
  close(): Promise<void>;
}

type Tls = ConnectionOptions | false;

const VARIABLES: Readonly<Record<string, string>> = {
  host: "PGHOST",
  port: "PGPORT",
  user: "PGUSER",
  password: "PGPASSWORD",
  dbname: "PGDATABASE",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
};
const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** With one of these in its URL, pg would replace the TLS options that it is given. */
const TLS_PARAMETERS = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
/** The call's own limit comes first, since its error is the one that is retried and explained. */
const TIMEOUT_MARGIN_MS = 50;

export function connect(url: URL, env: Environment, cwd: string): Database {
  const settings = settingsOf(url, env);
  const [tls, fallback] = tlsChoices(settings, env, cwd);
  const timeoutMs = callTimeoutMs(env) + TIMEOUT_MARGIN_MS;
  const pools: pg.Pool[] = [];
  const sockets = new Set<Socket>();
  const open = (ssl: Tls): { ssl: Tls; pool: pg.Pool } => {
    const pool = new pg.Pool({
      connectionString: connectionString(url, settings),
      // Without these two limits, a connection that has gone silent would keep its place in the pool.
      connectionTimeoutMillis: Number(settings.get("connect_timeout")) * 1000 || timeoutMs,
      query_timeout: timeoutMs,
      stream() {
        const socket = new Socket();
        sockets.add(socket.once("close", () => sockets.delete(socket)));
        return socket;
      },
      ssl,
      max: 4,
      allowExitOnIdle: true,
    });
    // A connection that breaks fails its query, if it has one, and is replaced on the next.
    pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
    pools.push(pool);
    return { ssl, pool };
  };
  const first = open(tls);
  let current = first;

  async function withClient<T>(work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await current.pool.connect().catch((error: unknown) => {
      const wantsOther = tls ? /does not support SSL/.test(messageOf(error)) : error instanceof pg.DatabaseError;
      if (fallback === undefined || !wantsOther) throw error;
      if (current === first) current = open(fallback);
      return current.pool.connect();
    });
    try {
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      // Closing the connection also rolls its transaction back.
      client.release(true);
      throw error;
    }
  }
  const queryOn =
    (client: pg.PoolClient): Database["query"] =>
    async <Row extends object>(text: string, values: readonly unknown[] = []) =>
      (await client.query<Row>(text, [...values])).rows;

  return {
    query: (text, values) => withClient((client) => queryOn(client)(text, values)),
    transaction: (work) =>
      withClient(async (client) => {
        await client.query("BEGIN ISOLATION LEVEL READ COMMITTED");
        await work(queryOn(client));
        await client.query("COMMIT");
      }),
    security: () => describeTls(current.ssl),
    async close() {
      const ended = Promise.all(pools.map((pool) => pool.end()));
      // A pool would wait for the queries that are still unanswered.
      for (const socket of sockets) socket.destroy();
      await ended;
    },
  };
}

function settingsOf(url: URL, env: Environment): URLSearchParams {
  const settings = new URLSearchParams(url.searchParams);
  const inAddress: Record<string, string | undefined> = {
    host: url.hostname,
    port: url.port,
    user: url.username,
    password: url.password,
    dbname: url.pathname.slice(1),
  };
  for (const [name, variable] of Object.entries(VARIABLES)) {
    const value = env[variable];
    if (value && !inAddress[name] && !settings.get(name)) settings.set(name, value);
  }
  if (!settings.has("host") && /^%2f/i.test(url.hostname)) settings.set("host", decodeURIComponent(url.hostname));
  return settings;
}

function connectionString(url: URL, given: URLSearchParams): string {
  const settings = new URLSearchParams(given);
  const searchPath = settings.get("search_path")?.replace(/[\\\s]/g, "\\$&");
  if (searchPath) settings.set("options", `${settings.get("options") ?? ""} -c search_path=${searchPath}`.trim());
  for (const name of TLS_PARAMETERS) settings.delete(name);
  const target = new URL(url);
  if (/^%2f/i.test(target.hostname)) target.hostname = "localhost";
  if (settings.get("dbname") && target.pathname.length <= 1) target.pathname = `/${settings.get("dbname")}`;
  target.search = settings.toString();
  return target.href;
}

/** What to try first, and what to try if the server refuses that. */
function tlsChoices(settings: URLSearchParams, env: Environment, cwd: string): [Tls, Tls?] {
  const trustsSystem = settings.get("sslrootcert") === "system";
  const mode = settings.get("sslmode") || (trustsSystem ? "verify-full" : "require");
  if (!SSL_MODES.includes(mode)) throw invalidUrl(`there is no sslmode "${mode}" (there are ${SSL_MODES.join(", ")})`);
  if (mode === "disable" || settings.get("host")?.startsWith("/")) return [false];
  if (trustsSystem && mode !== "verify-full") throw invalidUrl("sslrootcert=system needs sslmode=verify-full");

  function pem(name: string, usualFile: string): string | undefined {
    const value = settings.get(name);
    if (value && isTrue(settings.get("sslinline") ?? "")) return value;
    const usual = env.HOME && join(env.HOME, ".postgresql", usualFile);
    const path = value ? resolve(cwd, value) : usual && existsSync(usual) && usual;
    try {
      return path ? readFileSync(path, "utf8") : undefined;
    } catch (error) {
      throw invalidUrl(`the file of ${name}, ${path}, cannot be read: ${errnoOf(error)}`);
    }
  }
  const authority = trustsSystem ? undefined : pem("sslrootcert", "root.crt");
  const cert = pem("sslcert", "postgresql.crt");
  const verifies = mode.startsWith("verify") || authority !== undefined;
  const tls: ConnectionOptions = {
    ...(verifies ? { ca: authority ?? trustedCertificates({ env }) } : { rejectUnauthorized: false }),
    ...(mode !== "verify-full" && { checkServerIdentity: () => undefined }),
    ...(cert && { cert, key: pem("sslkey", "postgresql.key"), passphrase: settings.get("sslpassword") ?? undefined }),
  };
  return mode === "prefer" ? [tls, false] : mode === "allow" ? [false, tls] : [tls];
}

function describeTls(tls: Tls): string {
  if (!tls) return "the connection is not encrypted";
  const unchecked = tls.rejectUnauthorized === false ? "certificate" : tls.checkServerIdentity && "name";
  return `the connection is encrypted, and the server${unchecked ? `'s ${unchecked} is not` : " is"} verified`;
}
