import { PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import { BareRows, withoutNote } from "./postgres-bare-rows.js";
import { connect, type Database } from "./postgres-connection.js";
import { isUndefinedTable, openTable, quoteTable, startingWith } from "./postgres-table.js";
import { FULL_SUPPORT, type Store } from "./store.js";
import { keyPrefix } from "./url.js";

const ROOT = ".pulumi/";

/** As with Pulumi, every key starts with the URL's path, which is the name of the database. */
export function openPostgres(url: URL, env: Environment, cwd: string, pieceBytes?: number): Store {
  const database = connect(url, env, cwd);
  const name = url.searchParams.get("table") || "pulumi_state";
  const table = openTable(database, name, pieceBytes);
  const prefix = keyPrefix(url, url.searchParams.get("prefix") ?? "");
  const prefixed = withPrefix(table, prefix);

  async function findBareRows(): Promise<BareRows | undefined> {
    if (url.searchParams.has("search_path")) await assertNoneInDefaultSchema(database, name);
    // A URL that names its database with `dbname` opens exactly the rows of its own prefix.
    const bare = keyPrefix(url) === "" ? undefined : await BareRows.find(database, table, name, prefix);
    if (!bare && !url.searchParams.has("prefix")) await assertNoOtherPrefix(database, name, prefix);
    return bare;
  }
  let found: Promise<BareRows | undefined> | undefined;
  const bareRows = (): Promise<BareRows | undefined> =>
    (found ??= findBareRows().catch((error: unknown) => {
      found = undefined;
      throw error;
    }));

  async function read<T>(work: (store: Pick<Store, "get" | "list">) => Promise<T>): Promise<T> {
    const bare = await bareRows();
    if (bare) {
      const result = await work(bare);
      if (await bare.exist()) return result;
      // Another process has migrated them, perhaps in the middle of that read.
      found = Promise.resolve(undefined);
    }
    return work(prefixed);
  }

  async function write<T>(work: () => Promise<T>): Promise<T> {
    await (await bareRows())?.migrate();
    found = Promise.resolve(undefined);
    return work();
  }

  return {
    get: (key) => read((store) => store.get(key)),
    list: (start) => read((store) => store.list(start)),
    put: (key, data, expected) => write(() => prefixed.put(key, data, expected)),
    delete: (key, expected) => write(() => prefixed.delete(key, expected)),
    async support() {
      const pending = (await bareRows()) ? ["the next write migrates the rows of an earlier Purlin"] : [];
      return { ...FULL_SUPPORT, notes: [database.security(), ...pending] };
    },
    close: () => database.close(),
  };
}

function withPrefix(table: Store, prefix: string): Store {
  return {
    get: (key) =>
      table
        .get(prefix + key)
        .then(withoutNote)
        .then((object) => object && { ...object, key }),
    list: async (start) =>
      (await table.list(prefix + start)).map(({ key, modified }) => ({ key: key.slice(prefix.length), modified })),
    put: (key, data, expected) => table.put(prefix + key, data, expected),
    delete: (key, expected) => table.delete(prefix + key, expected),
  };
}

/** A database that was renamed, restored under another name or reached by a pooler's alias must not look empty. */
async function assertNoOtherPrefix(database: Database, name: string, prefix: string): Promise<void> {
  const table = quoteTable(name);
  const rows = await database
    .query<{ other: string }>(
      `SELECT DISTINCT split_part(key, '${ROOT}', 1) AS other FROM ${table} WHERE key LIKE '%${ROOT}stacks/%'
      AND NOT EXISTS (SELECT 1 FROM ${table} WHERE key LIKE $1) ORDER BY other`,
      [startingWith(`${prefix}${ROOT}stacks/`)],
    )
    .catch(noRowsWithoutTable);
  // One that ends with ours comes from the parameter `prefix`, and is meant to be apart.
  const other = rows.find((row) => prefix === "" || !row.other.endsWith(prefix))?.other;
  if (other === undefined) return;
  throw new PurlinError(
    "BACKEND_URL_INVALID",
    `the keys of the stacks in the table ${name} start with "${other}${ROOT}", and this URL looks under "${prefix}${ROOT}"`,
    {
      hint: `Keys start with the URL's path. To open those stacks, leave the path empty and add the parameters dbname=DATABASE&prefix=${other}. To start afresh, name another table with table=NAME.`,
    },
  );
}

/** Earlier versions of Purlin ignored `search_path`, so their stacks are in another table than this URL now names. */
async function assertNoneInDefaultSchema(database: Database, name: string): Promise<void> {
  if (name.includes(".")) return;
  const usual = quoteTable(`public.${name}`);
  const [{ isOther = false } = {}] = await database.query<{ isOther: boolean }>(
    `SELECT CASE WHEN has_schema_privilege(oid, 'USAGE') THEN
      to_regclass($1) IS DISTINCT FROM to_regclass($2) AND has_table_privilege(to_regclass($1), 'SELECT') END AS "isOther"
    FROM pg_namespace WHERE nspname = 'public'`,
    [usual, quoteTable(name)],
  );
  if (!isOther || !(await BareRows.existIn(database, usual))) return;
  throw new PurlinError(
    "BACKEND_URL_INVALID",
    `an earlier Purlin ignored search_path, and kept its stacks in the table public.${name}`,
    { hint: "Remove search_path from the URL to go on with those stacks." },
  );
}

function noRowsWithoutTable(error: unknown): never[] {
  if (isUndefinedTable(error)) return [];
  throw error;
}
