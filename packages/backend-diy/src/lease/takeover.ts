// Decides whether a lock whose holder is dead, or whose lease has run out, may be taken without asking anyone.
import { readJournal } from "../journal/read.js";
import { sealOpenJournal } from "../journal/seal.js";
import type { StackLocation } from "../location.js";
import { putIfAbsent } from "../stores/bulk.js";
import { type Support, supportOf } from "../stores/store.js";

/** Returns why the locks have to stay, if they do. `mayBeAlive` says that a holder could be only paused. */
export async function obstacleToTakeover(
  location: StackLocation,
  ownLock: string,
  mayBeAlive: boolean,
): Promise<string | undefined> {
  const { conditionalWrites, conditionalDeletes } = await supportOf(location.store);
  // Whatever a store is taken to support, it has to refuse to create the lock that this process has just written.
  if (!conditionalWrites || (await putIfAbsent(location.store, ownLock, "{}")))
    return "This store has no conditional writes, so no lock is taken over automatically.";
  if (mayBeAlive && !conditionalDeletes && (await isDeletionUnderWay(location)))
    return "Its holder was about to delete a checkpoint, and this store could not stop that if the holder went on later.";
  return undefined;
}

/** Seals the journal first, so that the holder cannot begin a deletion after this has looked. */
async function isDeletionUnderWay(location: StackLocation): Promise<boolean> {
  const { open } = await readJournal(location);
  const journal = open?.records.at(-1)?.kind === "seal" ? open : await sealOpenJournal(location);
  const last = journal?.records.findLast((record) => record?.kind !== "seal");
  if (last?.kind !== "commit" || !last.removes) return false;
  const present = await location.store.list(location.keys.checkpoint);
  return present.some(({ key }) => last.removes?.includes(key));
}

/** What a store supports and what that means for locking, one statement to a line. */
export function describeSupport({ conditionalWrites, conditionalDeletes, notes }: Support): string[] {
  const [supported, locking] = !conditionalWrites
    ? [
        "no conditional writes",
        "locks work as Pulumi's do, and none is taken over: after a crash, make sure that the update has ended and run `purlin cancel`",
      ]
    : conditionalDeletes
      ? ["conditional writes and deletions", "an expired lock is taken over, and its holder can write nothing more"]
      : [
          "conditional writes, but no conditional deletions",
          "an expired lock is taken over, unless its holder was deleting a checkpoint: that needs `purlin cancel`",
        ];
  return [supported, ...notes, locking];
}
