import { OPERATOR, record } from "../access/audit.js";
import type { Queries } from "../database/database.js";
import { KEY_TABLES } from "../database/tables.js";
import type { Instance } from "../instance.js";
import { missingMasterKey } from "./master-keys.js";

/** Returns the IDs of the master keys that anything is under. */
export async function masterKeysInUse({ db }: Queries): Promise<string[]> {
  const used: string[] = [];
  for (const table of KEY_TABLES)
    for (const row of await db.selectFrom(table).select("master_key").distinct().execute()) used.push(row.master_key);
  return used;
}

/** A server without the right key must not start, or it would fail only at the first secret. */
export async function verifyMasterKeys({ database, masterKeys }: Instance): Promise<void> {
  const known = await masterKeys.load();
  const missing = (await masterKeysInUse(database)).find((id) => !known.has(id));
  if (missing) throw missingMasterKey(missing);
}

/** Wraps every key by the first master key. It can be run again after a crash. Gives how many stacks it changed. */
export async function rewrapKeys({ database, masterKeys }: Instance): Promise<number> {
  const [current = ""] = (await masterKeys.load()).keys();
  let stacks = 0;
  for (const table of KEY_TABLES) {
    const stale = database.db.selectFrom(table).where("master_key", "!=", current);
    for (const row of await stale.select(["id", "data_key", "master_key"]).execute()) {
      const wrapped = await masterKeys.wrap(row.id, await masterKeys.unwrap(row));
      await database.db.updateTable(table).set(wrapped).where("id", "=", row.id).execute();
      if (table === "stacks") stacks++;
    }
  }
  await record(database, OPERATOR, "master-key.rotate", null, { key: current, stacks });
  return stacks;
}
