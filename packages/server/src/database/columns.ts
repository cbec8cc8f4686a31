// The kinds of column that migrations are written with.
import type { ColumnDefinitionBuilder as Column, Kysely } from "kysely";

/** The database as a migration sees it, without the types of today's tables. */
export type Db = Kysely<{ migrations: { version: number } }>;

/** Milliseconds since 1970. */
export const TIME = "double precision";

export function required(column: Column): Column {
  return column.notNull();
}

export function key(column: Column): Column {
  return column.notNull().primaryKey();
}

/** Refers to `owner`, a `table.column`, and is deleted with it. */
export function partOf(owner: string): (column: Column) => Column {
  return (column) => column.notNull().references(owner).onDelete("cascade");
}
