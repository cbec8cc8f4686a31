import { isPurlinError, PurlinError, type StoredDeployment, type StoredResource, verifyIntegrity } from "@purlin/model";
import { type Checkpoint, findCheckpoints, hashOf } from "../checkpoint/find.js";
import { parseCheckpoint } from "../checkpoint/format.js";
import { baseKey, batchKey, listBatches } from "../journal/files.js";
import { type OpenJournal, readJournal } from "../journal/read.js";
import { isCommitted } from "../journal/transactions.js";
import { type Place, stackNotFound } from "../site.js";
import { type Base, Draft, writeEntry } from "./draft.js";
import { withoutMarker } from "./marker.js";
import { readLateOutcomes, straysAmong, withStrays } from "./strays.js";

export interface Inspection {
  readonly draft: Draft;
  readonly checkpoints: readonly Checkpoint[];
  /** The draft stops short of the journal's end. */
  readonly damage?: PurlinError | undefined;
  /** Set when another tool has written the checkpoint since the journal began: what only the journal knows. */
  readonly strays?: readonly StoredResource[];
}

export async function readBase(place: Place, checkpoint: { key: string; data: Buffer } | undefined): Promise<Base> {
  if (!checkpoint) return undefined;
  try {
    const { deployment, envelope } = await parseCheckpoint(checkpoint.data, `${checkpoint.key} of ${place.url}`);
    return { deployment: withoutMarker(deployment), envelope };
  } catch (error) {
    if (isPurlinError(error, "STATE_UNREADABLE")) return { failure: error };
    throw error;
  }
}

/** Works out the true state of a stack, and writes nothing. */
export async function inspect(place: Place, journal: OpenJournal | undefined): Promise<Inspection> {
  const checkpoints = await findCheckpoints(place);
  const [current] = checkpoints;
  if (!journal) return { checkpoints, draft: new Draft(await readBase(place, current)) };
  const [opening] = journal.records;
  if (opening?.kind !== "open") {
    return {
      checkpoints,
      draft: new Draft(await readBase(place, current)),
      damage: damaged(place, batchKey(place, journal.epoch, 0)),
    };
  }

  const baseHash = opening.base?.hash ?? null;
  const currentHash = current?.hash ?? null;
  const copy = currentHash === baseHash ? current : await place.store.get(baseKey(place, journal.epoch));
  const hasBase = baseHash === null || (copy !== undefined && hashOf(copy.data) === baseHash);
  const isOurs =
    currentHash === baseHash ||
    journal.records.some((record) => record?.kind === "commit" && record.hash === currentHash);
  if (isOurs && !hasBase) {
    return {
      checkpoints,
      draft: new Draft(await readBase(place, current)),
      damage: damaged(place, baseKey(place, journal.epoch)),
    };
  }
  const replayed = hasBase
    ? await replayOver(place, await readBase(place, baseHash ? copy : undefined), journal)
    : undefined;
  if (replayed && isOurs) return { checkpoints, ...replayed };

  // The entries point into a base that is gone, so replaying them over this checkpoint would corrupt it.
  const draft = new Draft(await readBase(place, current));
  if (!draft.base || !replayed?.draft.exists) return { checkpoints, draft, strays: [], damage: replayed?.damage };
  const { resources = [], pending_operations: pending = [] } = replayed.draft.deployment();
  const inDoubt = pending.filter(({ type }) => type === "creating").map(({ resource }) => resource);
  const strays = straysAmong(
    straysAmong([...resources, ...inDoubt], { resources: replayed.draft.base?.resources ?? [] }),
    draft.base,
  );
  if (strays.length > 0) draft.apply({ entries: [writeEntry(withStrays(draft.base, strays))] });
  return { checkpoints, draft, strays, damage: replayed.damage };
}

async function replayOver(
  place: Place,
  base: Base,
  journal: OpenJournal,
): Promise<Pick<Inspection, "draft" | "damage">> {
  const draft = new Draft(base);
  for (const [batch, record] of journal.records.entries()) {
    if (!record) return { draft, damage: damaged(place, batchKey(place, journal.epoch, batch)) };
    if (record.kind !== "open" && record.kind !== "change") continue;
    if (record.kind === "change" && record.transaction && !(await isCommitted(place.store, record.transaction)))
      continue;
    try {
      draft.apply(record);
    } catch (error) {
      if (isPurlinError(error, "JOURNAL_INVALID")) return { draft, damage: error };
      throw error;
    }
  }
  return { draft };
}

/** For those that hold no lock: an update may publish between any two of these reads. */
export async function inspectUnlocked(place: Place): Promise<Inspection> {
  for (;;) {
    const { files, open } = await readJournal(place);
    const inspection = await inspect(place, open);
    const looksOdd = inspection.damage ?? inspection.strays;
    if (!looksOdd || (await listBatches(place)).at(-1)?.key === files.at(-1)?.key) return inspection;
  }
}

export async function readState(place: Place, allowInvalid: boolean): Promise<StoredDeployment> {
  const [{ draft, damage }, late] = await Promise.all([inspectUnlocked(place), readLateOutcomes(place)]);
  if (damage && !allowInvalid) throw damage;
  if (!draft.exists) throw stackNotFound(place);
  const state = draft.deployment();
  if (!allowInvalid) verifyIntegrity(state);
  return withStrays(state, straysAmong(late.resources, state));
}

function damaged({ url }: Place, key: string): PurlinError {
  return new PurlinError("JOURNAL_DAMAGED", `${key} of ${url}, part of an unfinished update, is damaged or missing`, {
    hint: "`purlin stack export` gives the state up to that point, and `purlin state repair` accepts it. Later steps of that update are lost.",
  });
}
