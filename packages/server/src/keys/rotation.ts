import { OPERATOR, record } from "../access/audit.js";
import type { Instance } from "../instance.js";
import { missingMasterKey } from "./master-keys.js";

/** A server without the right key must not start, or it would fail only at the first secret. */
export async function verifyMasterKeys({ database, masterKeys }: Instance): Promise<void> {
  const known = await masterKeys.load();
  const used = await database.db.selectFrom("stacks").select("master_key").distinct().execute();
  const missing = used.find(({ master_key: id }) => !known.has(id));
  if (missing) throw missingMasterKey(missing.master_key);
}

/** Wraps the key of each stack by the first master key. It can be run again after a crash. Gives how many it changed. */
export async function rewrapKeys({ database, masterKeys }: Instance): Promise<number> {
  const [current = ""] = (await masterKeys.load()).keys();
  const stacks = await database.db
    .selectFrom("stacks")
    .select(["id", "data_key", "master_key"])
    .where("master_key", "!=", current)
    .execute();
  for (const stack of stacks) {
    const wrapped = await masterKeys.wrap(stack.id, await masterKeys.unwrap(stack));
    await database.db.updateTable("stacks").set(wrapped).where("id", "=", stack.id).execute();
  }
  await record(database, OPERATOR, "master-key.rotate", null, { key: current, stacks: stacks.length });
  return stacks.length;
}
