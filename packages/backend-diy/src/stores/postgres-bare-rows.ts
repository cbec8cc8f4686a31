// Earlier versions of Purlin wrote keys without Pulumi's prefix. Such rows are read in place until the first write.
import { PurlinError } from "@purlin/model";
import type { Database } from "./postgres-connection.js";
import { META, type MigrationPlan, planMigration, stackOfCheckpoint } from "./postgres-migration-plan.js";
import { isUndefinedTable, quoteTable, startingWith, toRowJson } from "./postgres-table.js";
import type { ObjectInfo, Store, StoredObject } from "./store.js";

const ROOT = ".pulumi/";
/** Left under the bare key. Earlier versions refuse this layout, where they would otherwise see an empty store. */
const MOVED_META = Buffer.from("# The keys in this table start with the name of the database.\nversion: 2\n");

/** Hides that note from this version. */
export function withoutNote(object: StoredObject | undefined): StoredObject | undefined {
  return object?.data.equals(MOVED_META) ? undefined : object;
}

interface LockRow {
  readonly key: string;
  readonly content: string;
  readonly ageSeconds: number;
}

export class BareRows {
  private constructor(
    private readonly database: Database,
    private readonly rows: Store,
    private readonly table: string,
    private readonly prefix: string,
    private readonly plan: MigrationPlan,
  ) {}

  /** `rows` is the table with the name `name`, by its whole keys. */
  static async find(database: Database, rows: Store, name: string, prefix: string): Promise<BareRows | undefined> {
    const table = quoteTable(name);
    if (!(await BareRows.existIn(database, table))) return undefined;
    return new BareRows(database, rows, table, prefix, await readPlan(database.query, table, prefix));
  }

  /** Every stack that Purlin has written keeps a row of its journal, which tells it from one of Pulumi's. */
  static existIn({ query }: Pick<Database, "query">, table: string): Promise<boolean> {
    return query(`SELECT 1 FROM ${table} WHERE key LIKE '${ROOT}purlin/%' LIMIT 1`).then(
      (rows) => rows.length > 0,
      (error: unknown) => {
        if (isUndefinedTable(error)) return false;
        throw error;
      },
    );
  }

  exist(): Promise<boolean> {
    return BareRows.existIn(this.database, this.table);
  }

  /** Reads what the key will hold after the migration. */
  async get(key: string): Promise<StoredObject | undefined> {
    if (this.plan.clashes.includes(stackOfCheckpoint(key) ?? "")) throw clash(this.plan, this.prefix);
    for (const whole of [this.prefix + key, key]) {
      const object = this.plan.superseded.has(whole) ? undefined : withoutNote(await this.rows.get(whole));
      if (object) return { ...object, key };
    }
    return undefined;
  }

  async list(start: string): Promise<ObjectInfo[]> {
    const found = await Promise.all(
      [this.prefix, ""].map(async (prefix) =>
        (await this.rows.list(prefix + start))
          .filter(({ key }) => !this.plan.superseded.has(key))
          .map(({ key, modified }) => ({ key: key.slice(prefix.length), modified })),
      ),
    );
    return found.flat();
  }

  /** Gives every bare row its prefix, or changes nothing. Readers go on meanwhile, and other writers wait. */
  migrate(): Promise<void> {
    const { table, prefix } = this;
    return this.database.transaction(async (query) => {
      await query(`LOCK TABLE ${table} IN EXCLUSIVE MODE`);
      if (!(await BareRows.existIn({ query }, table))) return;
      // An earlier version that was running during the first migration may have written more rows since.
      await query(`DELETE FROM ${table} WHERE key = $1 AND data->>'data' = $2`, [META, MOVED_META.toString("base64")]);
      const plan = await readPlan(query, table, prefix);
      if (plan.clashes.length > 0) throw clash(plan, prefix);
      await assertNoUpdateRuns(query, table);
      await query(`DELETE FROM ${table} WHERE key = ANY($1)`, [[...plan.superseded]]);
      await query(`UPDATE ${table} SET key = $1 || key WHERE key LIKE '${ROOT}%'`, [prefix]);
      await query(`INSERT INTO ${table} (key, data) VALUES ($1, $2)`, [META, toRowJson(MOVED_META)]);
    });
  }
}

async function readPlan(query: Database["query"], table: string, prefix: string): Promise<MigrationPlan> {
  const rows = await query<{ key: string; modified: Date }>(
    `SELECT key, updated_at AS modified FROM ${table} WHERE key LIKE '${ROOT}%' OR key LIKE $1`,
    [startingWith(prefix + ROOT)],
  );
  return planMigration(
    rows.map(({ key, modified }) => ({ key, modified: Number(modified) })),
    prefix,
  );
}

/** An update that goes on writing bare keys would be parted from its journal. */
async function assertNoUpdateRuns(query: Database["query"], table: string): Promise<void> {
  const locks = await query<LockRow>(
    `SELECT key, data->>'data' AS content, extract(epoch FROM clock_timestamp() - updated_at)::float8 AS "ageSeconds"
    FROM ${table} WHERE key LIKE '${ROOT}locks/%'`,
  );
  const held = locks.filter(({ content, ageSeconds }) => ageSeconds <= leaseSecondsOf(content));
  if (held.length === 0) return;
  throw new PurlinError(
    "STACK_LOCKED",
    `the rows of an earlier Purlin cannot be migrated while an update holds a lock on them:${held.map(({ key }) => `\n  ${key}`).join("")}`,
    {
      hint: "Wait for that update, as with --wait-for-lock 10m. Or run `purlin cancel` with the URL's path /DATABASE changed to /?dbname=DATABASE.",
    },
  );
}

/** A lock without a lease never expires. */
function leaseSecondsOf(base64: string): number {
  return Number(/"leaseSeconds":([\d.e-]+)/.exec(Buffer.from(base64, "base64").toString())?.[1] ?? Infinity);
}

function clash({ clashes }: MigrationPlan, prefix: string): PurlinError {
  return new PurlinError(
    "STACK_AMBIGUOUS",
    `this table has two stacks named ${clashes.join(", and two named ")}: one from an earlier Purlin, and one under Pulumi's keys`,
    {
      hint: [
        "Each may have objects of its own. Open one at a time, with PULUMI_BACKEND_URL set to this URL without its path, and with:",
        "  dbname=DATABASE for the earlier Purlin's",
        `  dbname=DATABASE&prefix=${prefix} for Pulumi's`,
        "Compare them with `purlin stack export`. Then remove one with `purlin stack rm --force --preserve-config`, which leaves its objects, or destroy it first.",
      ].join("\n"),
    },
  );
}
