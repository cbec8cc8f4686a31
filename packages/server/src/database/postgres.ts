import { CompiledQuery, PostgresDialect, sql } from "kysely";
import pg from "pg";
import type { Engine } from "./engine.js";

const CONNECTIONS = 10;
const CONNECT_TIMEOUT_MS = 10_000;
/** An instance that hangs inside a transaction loses its locks after this long. */
const IDLE_TRANSACTION_TIMEOUT_MS = 60_000;
/** The letters of "purlin". */
const SET_UP_LOCK = 0x7075726c696e;

export function postgresEngine(connectionString: string): Engine {
  const pool = new pg.Pool({
    connectionString,
    max: CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_TIMEOUT_MS,
    keepAlive: true,
  });
  // A connection that breaks fails its own queries. Without these listeners it would end the process too.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", () => undefined));
  const dialect = new PostgresDialect({
    pool,
    async onCreateConnection(connection) {
      await connection.executeQuery(
        CompiledQuery.raw(
          "select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'",
        ),
      );
    },
  });
  return {
    dialect,
    bytesType: "bytea",
    now: sql<number>`round(extract(epoch from clock_timestamp()) * 1000)::double precision`,
    locksRows: true,
    setUpLock: sql`select pg_advisory_xact_lock(${sql.lit(SET_UP_LOCK)})`,
  };
}
