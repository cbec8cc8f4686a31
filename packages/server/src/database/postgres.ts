import { Socket } from "node:net";
import { PostgresDialect, type PostgresPool, sql } from "kysely";
import pg from "pg";
import type { Engine } from "./engine.js";

const CONNECTIONS = 10;
const CONNECT_TIMEOUT_MS = 10_000;
/** After this long without traffic, TCP checks that the database is still there. The system's default is two hours. */
const KEEP_ALIVE_DELAY_MS = 10_000;
/** An instance that hangs inside a transaction loses its locks after this long. */
const IDLE_TRANSACTION_TIMEOUT_MS = 60_000;
/** The letters of "purlin". */
const SET_UP_LOCK = 0x7075726c696e;
const FORCE_SYNCHRONOUS_COMMIT =
  "select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'";

export function postgresEngine(connectionString: string): Engine {
  return {
    dialect: new PostgresDialect({ pool: openPool(connectionString) }),
    bytesType: "bytea",
    now: sql<number>`round(extract(epoch from clock_timestamp()) * 1000)::double precision`,
    locksRows: true,
    setUpLock: sql`select pg_advisory_xact_lock(${sql.lit(SET_UP_LOCK)})`,
  };
}

function openPool(connectionString: string): PostgresPool {
  const sockets = new Set<Socket>();
  const pool = new pg.Pool({
    connectionString,
    max: CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    idle_in_transaction_session_timeout: IDLE_TRANSACTION_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_DELAY_MS,
    stream() {
      const socket = new Socket();
      sockets.add(socket.once("close", () => sockets.delete(socket)));
      return socket;
    },
    // Not in Kysely's onCreateConnection: if that fails, the connection never goes back to the pool.
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- The pool awaits it, though its types do not say so.
    onConnect: (client) => client.query(FORCE_SYNCHRONOUS_COMMIT),
  });
  // A connection that breaks fails its own queries. Without these listeners it would end the process too.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", () => undefined));
  return {
    connect: () => pool.connect(),
    end() {
      const ended = pool.end();
      // The pool would wait for every query, also on a connection that has gone silent.
      for (const socket of sockets) socket.destroy();
      return ended;
    },
  };
}
