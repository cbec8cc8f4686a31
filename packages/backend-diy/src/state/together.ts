import { randomUUID } from "node:crypto";
import { decide } from "../journal/transactions.js";
import { leaseLost } from "../journal/writer.js";
import type { Update } from "./update.js";

/** Makes the staged changes of all the updates durable, or of none. */
export async function commitTogether(updates: readonly Update[]): Promise<void> {
  const [first] = updates;
  if (!first) return;
  const id = randomUUID();
  try {
    const appliers = [];
    for (const update of updates) appliers.push(await update.writeStaged(id));
    if (!(await decide(first.location.store, id, true))) throw leaseLost(first.location);
    for (const apply of appliers) apply();
  } catch (error) {
    // The decision may have been written after all, so only a recovery may close these journals.
    await Promise.all(updates.map((update) => update.abort()));
    throw error;
  }
}
