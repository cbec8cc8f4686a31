import type { Dialect, RawBuilder } from "kysely";

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  readonly dialect: Dialect;
  readonly bytesType: "blob" | "bytea";
  /** In Unix milliseconds. It is the only clock that all instances share. */
  readonly now: RawBuilder<number>;
  /** False where a transaction that writes has the whole database to itself. */
  readonly locksRows: boolean;
  /** Keeps other instances from setting up the database, until the transaction ends. */
  readonly setUpLock: RawBuilder<unknown>;
}
