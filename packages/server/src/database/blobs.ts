// PostgreSQL sends bytes as text, and a string cannot be longer than about 512 MiB. So a large `data` is read in pieces.
import { type Kysely, type RawBuilder, sql } from "kysely";

export const PIECE_BYTES: number = 64 * 1024 ** 2;

/** Select this instead of `data`, and pass the result to `readPieces`. */
export function pieceOfData(offset = 0): RawBuilder<Uint8Array> {
  return sql<Uint8Array>`substr(data, ${sql.lit(offset + 1)}, ${sql.lit(PIECE_BYTES)})`;
}

/** Gives `first`, and the pieces after it of the row that has this primary key. The row must not change meanwhile. */
export async function readPieces<Tables>(
  db: Kysely<Tables>,
  table: string,
  key: Readonly<Record<string, unknown>>,
  first: Uint8Array,
): Promise<Uint8Array[]> {
  const pieces = [first];
  const conditions = Object.entries(key).map(([column, value]) => sql`${sql.ref(column)} = ${value}`);
  while (pieces.at(-1)?.length === PIECE_BYTES) {
    const { rows } = await sql<{ piece: Uint8Array | null }>`
      select ${pieceOfData(pieces.length * PIECE_BYTES)} as piece
      from ${sql.table(table)} where ${sql.join(conditions, sql` and `)}`.execute(db);
    pieces.push(rows[0]?.piece ?? new Uint8Array());
  }
  return pieces;
}
