// A backup is gzipped lines of JSON: a header, `[table, row]` for each row, and a count. It fits either database.
// A row with much `data` comes after lines of `{"piece": ...}` that hold all of it but the end.
import { createReadStream, createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { getOwn, isJsonObject, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import { type Kysely, type SelectQueryBuilder, sql } from "kysely";
import { pieceOfData, readPieces } from "./blobs.js";
import type { Database, Queries } from "./database.js";
import { SCHEMA_VERSION } from "./migrations.js";
import { COLUMNS_BESIDE_DATA, PRIMARY_KEYS } from "./tables.js";

type Row = Record<string, unknown>;
type AnyTables = Kysely<Record<string, Row>>;
type RowQuery = SelectQueryBuilder<Record<string, Row>, string, Row>;

const FORMAT_VERSION = 1;
const ROWS_AT_ONCE = 200;
/** A row of these may have many MiB. */
const LARGE_TABLES = ["snapshots", "policy_archives", "run_plans"];
const LARGE_ROWS_AT_ONCE = 4;

/** It holds the data as it was at one moment, even while servers write. Gives the number of rows. */
export async function writeBackup(database: Database, path: string): Promise<number> {
  const partial = `${path}.${process.pid}.partial`;
  let rows = 0;
  async function* lines(db: AnyTables): AsyncIterable<string> {
    yield `${JSON.stringify({ purlinBackup: FORMAT_VERSION, schema: SCHEMA_VERSION })}\n`;
    for (const [table, key] of Object.entries(PRIMARY_KEYS)) {
      for await (const { data, ...row } of rowsOf(db, table, key)) {
        const name = Object.fromEntries(key.map((column) => [column, row[column]]));
        const pieces = data ? await readPieces(db, table, name, data as Uint8Array) : [];
        for (const piece of pieces.slice(0, -1)) yield `${JSON.stringify({ piece: toBase64(piece) })}\n`;
        const end = pieces.at(-1);
        rows++;
        yield `${JSON.stringify([table, { ...row, data: end && toBase64(end) }])}\n`;
      }
    }
    yield `${JSON.stringify({ rows })}\n`;
  }
  try {
    await database.read(({ db }) =>
      pipeline(
        lines(db as unknown as AnyTables),
        createGzip(),
        createWriteStream(partial, { mode: 0o600, flush: true }),
      ),
    );
    await rename(partial, path);
    return rows;
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new PurlinError("FILE_UNWRITABLE", `the backup ${path} cannot be written: ${messageOf(error)}`);
  }
}

function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("base64");
}

async function* rowsOf(db: AnyTables, table: string, key: readonly string[]): AsyncIterable<Row> {
  const columns = sql.join(key.map((column) => sql.ref(column)));
  const first = db
    .selectFrom(table)
    .$call((query) => {
      const others = getOwn(COLUMNS_BESIDE_DATA, table);
      return (others ? query.select([...others, pieceOfData().as("data")]) : query.selectAll()) as RowQuery;
    })
    .orderBy(columns)
    .limit(LARGE_TABLES.includes(table) ? LARGE_ROWS_AT_ONCE : ROWS_AT_ONCE);
  for (let query = first; ;) {
    const rows = await query.execute();
    const last = rows.at(-1);
    if (!last) return;
    yield* rows;
    query = first.where(sql<boolean>`(${columns}) > (${sql.join(key.map((column) => last[column]))})`);
  }
}

/** Restores all of it into an empty database, or nothing, and runs `adjust` in the same transaction. Gives the number of rows. */
export function restoreBackup(
  database: Database,
  path: string,
  adjust: (queries: Queries) => Promise<void>,
): Promise<number> {
  return database.write(async ({ db, engine }) => {
    await engine.setUpLock.execute(db);
    if (await db.selectFrom("users").select("name").limit(1).executeTakeFirst()) {
      throw new PurlinError(
        "REQUEST_REFUSED",
        "this database is in use, and a backup is restored only into a new one",
        {
          hint: "Name a new folder with --data, or an empty database with --database.",
        },
      );
    }
    const rows = await insertRows(db as unknown as AnyTables, path).catch((error: unknown) => {
      if (isPurlinError(error)) throw error;
      const problem = error instanceof SyntaxError ? "a line is not JSON" : messageOf(error);
      throw new PurlinError("FILE_UNREADABLE", `the backup ${path} cannot be restored: ${problem}`, {
        hint: "Name a whole file that `purlin serve backup` wrote. Nothing was restored.",
      });
    });
    await adjust({ db, engine });
    return rows;
  });
}

async function insertRows(db: AnyTables, path: string): Promise<number> {
  const input = createGunzip();
  createReadStream(path)
    .on("error", (error) => input.destroy(error))
    .pipe(input);
  let hasHeader = false;
  let rows = 0;
  let stated: unknown;
  const pieces: Buffer[] = [];
  for await (const line of createInterface({ input })) {
    const record: unknown = JSON.parse(line);
    if (!hasHeader) checkHeader(record, path);
    else if (isJsonObject(record) && typeof record.piece === "string") pieces.push(Buffer.from(record.piece, "base64"));
    else if (isJsonObject(record)) stated = record.rows;
    else {
      const [table, { data, ...row }] = record as [string, Row];
      if (!Object.hasOwn(PRIMARY_KEYS, table)) throw new Error("it names a table that the server does not have");
      await db
        .insertInto(table)
        .values(
          typeof data === "string"
            ? { ...row, data: Buffer.concat([...pieces.splice(0), Buffer.from(data, "base64")]) }
            : row,
        )
        .execute();
      rows++;
    }
    hasHeader = true;
  }
  if (stated !== rows) throw new Error("it is incomplete");
  return rows;
}

function checkHeader(header: unknown, path: string): void {
  const { purlinBackup: format, schema } = isJsonObject(header) ? header : ({} as Row);
  if (typeof format !== "number" || typeof schema !== "number") throw new Error("it is not a backup");
  if (format > FORMAT_VERSION || schema > SCHEMA_VERSION)
    throw new PurlinError("STATE_TOO_NEW", `a newer server wrote ${path}`, { hint: "Upgrade @purlin/server." });
}
