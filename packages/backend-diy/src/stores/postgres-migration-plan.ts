// Decides how rows with bare keys join the rows that have the prefix already.
import type { ObjectInfo } from "./store.js";

export interface MigrationPlan {
  /** The stacks that exist on both sides, as `project/stack`. Only the user can choose between them. */
  readonly clashes: readonly string[];
  /** The whole keys of rows that give way to the other side's. Without them, no two rows get the same key. */
  readonly superseded: ReadonlySet<string>;
}

export const META = ".pulumi/meta.yaml";
const CHECKPOINT = /^\.pulumi\/stacks\/(.+)\.json(?:\.gz|\.zst)?$/;
const JOURNAL = /^\.pulumi\/purlin\/journals\/(?:@legacy\/)?(.+)\/[^/]+$/;
const FIRST_BATCH = /\/\d+-0+$/;

export function stackOfCheckpoint(key: string): string | undefined {
  return CHECKPOINT.exec(key)?.[1];
}

/** `rows` have their whole keys. */
export function planMigration(rows: readonly ObjectInfo[], prefix: string): MigrationPlan {
  const bare = new Map<string, number>();
  const prefixed = new Map<string, number>();
  for (const { key, modified } of rows) {
    if (key.startsWith(prefix)) prefixed.set(key.slice(prefix.length), modified);
    else bare.set(key, modified);
  }
  const [bareStacks, prefixedStacks] = [stacksIn(bare), stacksIn(prefixed)];
  const superseded = new Set<string>();

  // A removed stack leaves the end of its journal behind, which must not mix with the journal of a live one.
  const hasJournal = new Set([...prefixed.keys()].flatMap((key) => stackOfJournal(key) ?? []));
  for (const key of prefixed.keys()) if (bareStacks.has(stackOfJournal(key) ?? "")) superseded.add(prefix + key);
  for (const [key, modified] of bare) {
    const stack = stackOfJournal(key);
    const other = prefixed.get(key);
    if (stack !== undefined) {
      if (!bareStacks.has(stack) && hasJournal.has(stack)) superseded.add(key);
    } else if (other !== undefined) {
      // Such as the `.bak` of a stack that one side has removed. Pulumi's layout file stays, whatever its age.
      superseded.add(modified > other && key !== META ? prefix + key : key);
    }
  }
  return { clashes: [...bareStacks].filter((stack) => prefixedStacks.has(stack)).sort(), superseded };
}

/** A stack that is being made or renamed may have only a journal so far. */
function stacksIn(rows: ReadonlyMap<string, number>): Set<string> {
  return new Set(
    [...rows.keys()].flatMap(
      (key) => stackOfCheckpoint(key) ?? (FIRST_BATCH.test(key) ? stackOfJournal(key) : undefined) ?? [],
    ),
  );
}

function stackOfJournal(key: string): string | undefined {
  return JOURNAL.exec(key)?.[1];
}
