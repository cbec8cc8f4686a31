import { randomBytes } from "node:crypto";
import { errnoOf, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { Kysely } from "kysely";
import type { Engine } from "./engine.js";
import { migrate } from "./migrations.js";
import type { Tables } from "./tables.js";

/** A transaction, or the database itself for a single query. */
export interface Queries {
  readonly db: Kysely<Tables>;
  readonly engine: Engine;
}

export type Location = { readonly url: string } | { readonly file: string };

export class Database implements Queries {
  private constructor(
    readonly db: Kysely<Tables>,
    readonly engine: Engine,
  ) {}

  /** Brings the schema up to date. */
  static async open(location: Location): Promise<Database> {
    const engine =
      "url" in location
        ? (await import("./postgres.js")).postgresEngine(location.url)
        : (await import("./sqlite.js")).sqliteEngine(location.file);
    const db = new Kysely<Tables>({ dialect: engine.dialect });
    try {
      await migrate(db as Kysely<never>, engine);
    } catch (error) {
      await db.destroy().catch(() => undefined);
      if (isPurlinError(error)) throw error;
      const name = "url" in location ? "the PostgreSQL database" : location.file;
      throw new PurlinError("STORE_FAILED", `${name} cannot be opened: ${messageOf(error) || errnoOf(error)}`, {
        hint: "Check --data or --database, and the permissions there.",
      });
    }
    return new Database(db, engine);
  }

  /** All its queries see the database as it was at one moment. */
  read<T>(work: (queries: Queries) => Promise<T>): Promise<T> {
    const transaction = this.db.transaction().setAccessMode("read only").setIsolationLevel("repeatable read");
    return transaction.execute((db) => work({ db, engine: this.engine }));
  }

  /** What it has written is on disk when this resolves. */
  write<T>(work: (queries: Queries) => Promise<T>): Promise<T> {
    const transaction = this.db.transaction().setIsolationLevel("read committed");
    return transaction.execute((db) => work({ db, engine: this.engine }));
  }

  /** Does not wait for transactions that are still open. */
  close(): Promise<void> {
    return this.db.destroy();
  }
}

let lastMicroseconds = 0;

/** IDs sort in the order in which they were made. */
export function newId(): string {
  lastMicroseconds = Math.max(lastMicroseconds + 1, Date.now() * 1000);
  return lastMicroseconds.toString(16).padStart(14, "0") + randomBytes(9).toString("hex");
}

export function isId(text: string): boolean {
  return /^[\da-f]{32}$/.test(text);
}

export function isUniqueViolation(error: unknown): boolean {
  return errnoOf(error) === "23505" || /^UNIQUE constraint failed/.test(messageOf(error));
}

/** Returns a handler for a failed query. It throws `answer()` if a unique constraint was violated, and else the error. */
export function onClash(answer: () => Error): (error: unknown) => never {
  return (error) => {
    throw isUniqueViolation(error) ? answer() : error;
  };
}
