import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  sql,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
  type TransactionSettings,
} from "kysely";
import type { Engine } from "./engine.js";

/** How long to wait for another process, such as one that rotates the keys. */
const BUSY_TIMEOUT_MS = 10_000;
const MAX_KEPT_STATEMENTS = 500;

export function sqliteEngine(path: string): Engine {
  const config = { database: () => Promise.resolve(openFile(path)) };
  class Dialect extends SqliteDialect {
    override createDriver(): Driver {
      return new LockingDriver(config);
    }
  }
  return {
    dialect: new Dialect(config),
    bytesType: "blob",
    now: sql<number>`round(unixepoch('subsec') * 1000)`,
    locksRows: false,
    setUpLock: sql`select 1`,
  };
}

/** A transaction that writes takes the lock at its start, so what it has read still holds when it commits. */
class LockingDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    await connection.executeQuery(
      CompiledQuery.raw(settings?.accessMode === "read only" ? "begin" : "begin immediate"),
    );
  }
}

function openFile(path: string): SqliteDatabase {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // SQLite gives its other files the mode of this one.
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  const database = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
  database.exec(
    "pragma journal_mode = wal; pragma synchronous = full; pragma fullfsync = on; pragma foreign_keys = on",
  );
  const statements = new Map<string, SqliteStatement>();
  function prepare(text: string): SqliteStatement {
    const statement = database.prepare(text);
    return {
      reader: statement.columns().length > 0,
      all: (parameters) => statement.all(...parameters) as unknown[],
      run: (parameters) => statement.run(...parameters),
      iterate: (parameters) => statement.iterate(...parameters),
    };
  }
  return {
    close() {
      // SQLite would do this itself, but the driver cannot finalize statements. It makes the one file whole.
      database.exec("pragma wal_checkpoint(passive)");
      database.close();
    },
    prepare(text) {
      if (statements.size >= MAX_KEPT_STATEMENTS) statements.clear();
      const statement = statements.get(text) ?? prepare(text);
      statements.set(text, statement);
      return statement;
    },
  };
}
