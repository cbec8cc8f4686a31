import { errnoOf } from "@purlin/model";
import pg from "pg";
import type { Database } from "./postgres-connection.js";
import { Conflict, type Store } from "./store.js";

const UNDEFINED_TABLE = "42P01";
/** What a `CREATE TABLE IF NOT EXISTS` gets when it races with another. */
const ALREADY_CREATED = ["23505", "42P07", "42710"];
/** A row's version is the transaction that wrote it. */
const VERSION = "xmin::text";
/** A multiple of three, so that pieces in base64 join without padding. */
const PIECE_BYTES = 96 * 1024 ** 2;

interface Row {
  readonly key: string;
  readonly modified: Date;
  readonly version: string;
  readonly piece: string;
}

/** The name for a statement. Pulumi does not quote it, so PostgreSQL folds it to lower case. */
export function quoteTable(name: string): string {
  return name.toLowerCase().split(".").map(pg.escapeIdentifier).join(".");
}

/** The pattern with which LIKE finds all that starts with `prefix`. */
export function startingWith(prefix: string): string {
  return `${prefix.replace(/[\\%_]/g, "\\$&")}%`;
}

export function isUndefinedTable(error: unknown): boolean {
  return errnoOf(error) === UNDEFINED_TABLE;
}

/** Pulumi's table: one row for each object, whose JSON holds the bytes in base64. Keys are those of the rows. */
export function openTable(database: Database, name: string, pieceBytes: number = PIECE_BYTES): Store {
  const table = quoteTable(name);
  const index = quoteTable(`${name.split(".").at(-1)}_key_prefix_idx`);

  /** Reading needs no table, so that it works with a role that cannot create one. */
  async function query(text: string, values: readonly unknown[], createTable = false): Promise<Row[]> {
    try {
      return await database.query<Row>(text, values);
    } catch (error) {
      if (!isUndefinedTable(error)) throw error;
      if (!createTable) return [];
    }
    await database
      .query(
        `CREATE TABLE IF NOT EXISTS ${table} (key TEXT PRIMARY KEY, data JSON NOT NULL, updated_at TIMESTAMPTZ NOT NULL DEFAULT now());
        CREATE INDEX IF NOT EXISTS ${index} ON ${table} (key text_pattern_ops)`,
      )
      .catch((error: unknown) => {
        if (!ALREADY_CREATED.includes(errnoOf(error) ?? "")) throw error;
      });
    return database.query<Row>(text, values);
  }

  return {
    async get(key) {
      // In pieces, because the whole text may be longer than a string can be.
      const rows = await query(
        `WITH object AS (
          SELECT data->>'data' AS text, updated_at AS modified, ${VERSION} AS version FROM ${table} WHERE key = $1 OFFSET 0
        )
        SELECT substr(text, start, $2) AS piece, modified, version
        FROM object, generate_series(1, greatest(octet_length(text), 1), $2) AS start ORDER BY start`,
        [key, (pieceBytes / 3) * 4],
      );
      const [row] = rows;
      const data = Buffer.concat(rows.map(({ piece }) => Buffer.from(piece, "base64")));
      return row && { key, data, version: row.version, modified: Number(row.modified) };
    },
    async list(prefix) {
      const rows = await query(`SELECT key, updated_at AS modified FROM ${table} WHERE key LIKE $1`, [
        startingWith(prefix),
      ]);
      return rows.map(({ key, modified }) => ({ key, modified: Number(modified) }));
    },
    async put(key, data, expected) {
      const values = [key, toRowJson(data, pieceBytes), ...(expected ? [expected] : [])];
      const change = "SET data = $2, updated_at = now()";
      const statement = expected
        ? `UPDATE ${table} ${change} WHERE key = $1 AND ${VERSION} = $3`
        : `INSERT INTO ${table} (key, data) VALUES ($1, $2) ON CONFLICT (key) DO ${expected === null ? "NOTHING" : `UPDATE ${change}`}`;
      const [row] = await query(`${statement} RETURNING ${VERSION} AS version`, values, true);
      if (!row) throw new Conflict(key);
      return row.version;
    },
    async delete(key, expected) {
      const deleted = await query(
        `DELETE FROM ${table} WHERE key = $1 AND ($2::text IS NULL OR ${VERSION} = $2) RETURNING key`,
        [key, expected],
      );
      if (
        expected &&
        deleted.length === 0 &&
        (await query(`SELECT key FROM ${table} WHERE key = $1`, [key])).length > 0
      )
        throw new Conflict(key);
    },
  };
}

export function toRowJson(data: Buffer, pieceBytes: number = PIECE_BYTES): Buffer {
  const pieces = [Buffer.from('{"data":"')];
  for (let at = 0; at < data.length; at += pieceBytes)
    pieces.push(Buffer.from(data.toString("base64", at, at + pieceBytes)));
  return Buffer.concat([...pieces, Buffer.from('"}')]);
}
