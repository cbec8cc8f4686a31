import { isPurlinError, PurlinError, type StoredDeployment, type StoredResource, verifyIntegrity } from "@purlin/model";
import { findCheckpoints, type FoundCheckpoints, hashOf } from "../checkpoint/find.js";
import { parseCheckpoint } from "../checkpoint/format.js";
import { baseKey, batchKey, listBatches } from "../journal/files.js";
import { type OpenJournal, readJournal } from "../journal/read.js";
import { isCommitted } from "../journal/transactions.js";
import { type StackLocation, stackNotFound } from "../location.js";
import { countRounds } from "../stores/rounds.js";
import { type Base, Draft, writeEntry } from "../journal/draft.js";
import { withoutMarker } from "../checkpoint/marker.js";
import {
  createdAfterDamage,
  outcomesOfCreates,
  readLateOutcomes,
  resourcesIn,
  untrackedAmong,
  withUntracked,
} from "./untracked.js";

export interface Inspection extends FoundCheckpoints {
  readonly draft: Draft;
  /** The draft stops short of the journal's end. */
  readonly damage?: PurlinError | undefined;
  /** Set when another tool has written the checkpoint since the journal began: what only the journal knows. */
  readonly untracked?: readonly StoredResource[];
}

export async function readBase(
  location: StackLocation,
  checkpoint: { key: string; data: Buffer } | undefined,
): Promise<Base> {
  if (!checkpoint) return undefined;
  try {
    const { deployment, envelope } = await parseCheckpoint(checkpoint.data, `${checkpoint.key} of ${location.url}`);
    return { deployment: withoutMarker(deployment), envelope };
  } catch (error) {
    if (isPurlinError(error, "STATE_UNREADABLE")) return { failure: error };
    throw error;
  }
}

/** Works out the true state of a stack, and writes nothing. */
export async function inspect(location: StackLocation, journal: OpenJournal | undefined): Promise<Inspection> {
  const found = await findCheckpoints(location);
  const [current] = found.checkpoints;
  if (!journal) return { ...found, draft: new Draft(await readBase(location, current)) };
  const [opening] = journal.records;
  if (opening?.kind !== "open") {
    return {
      ...found,
      draft: new Draft(await readBase(location, current)),
      damage: damaged(location, batchKey(location, journal.epoch, 0)),
    };
  }

  const baseHash = opening.base?.hash ?? null;
  const currentHash = current?.hash ?? null;
  const copy = currentHash === baseHash ? current : await location.store.get(baseKey(location, journal.epoch));
  const hasBase = baseHash === null || (copy !== undefined && hashOf(copy.data) === baseHash);
  const isOurs =
    currentHash === baseHash ||
    journal.records.some((record) => record?.kind === "commit" && record.hash === currentHash);
  if (isOurs && !hasBase) {
    return {
      ...found,
      draft: new Draft(await readBase(location, current)),
      damage: damaged(location, baseKey(location, journal.epoch)),
    };
  }
  const replayed = hasBase
    ? await replayOver(location, await readBase(location, baseHash ? copy : undefined), journal)
    : undefined;
  if (replayed && isOurs) return { ...found, ...replayed };

  // The entries point into a base that is gone, so replaying them over this checkpoint would corrupt it.
  const draft = new Draft(await readBase(location, current));
  if (!draft.base || !replayed?.draft.exists) return { ...found, draft, untracked: [], damage: replayed?.damage };
  const { resources = [], pending_operations: pending = [] } = replayed.draft.deployment();
  const inDoubt = pending.filter(({ type }) => type === "creating").map(({ resource }) => resource);
  const { entries } = replayed.draft;
  const created = resourcesIn(outcomesOfCreates(entries, entries));
  const deleted = new Set(untrackedAmong(created, { resources }));
  const untracked = untrackedAmong([...created.filter((object) => !deleted.has(object)), ...inDoubt], draft.base);
  if (untracked.length > 0) draft.apply({ entries: [writeEntry(withUntracked(draft.base, untracked))] });
  return { ...found, draft, untracked, damage: replayed.damage };
}

async function replayOver(
  location: StackLocation,
  base: Base,
  journal: OpenJournal,
): Promise<Pick<Inspection, "draft" | "damage">> {
  const draft = new Draft(base);
  for (const [batch, record] of journal.records.entries()) {
    if (!record) {
      addLaterCreates(draft, journal.records.slice(batch + 1));
      return { draft, damage: damaged(location, batchKey(location, journal.epoch, batch)) };
    }
    if (record.kind !== "open" && record.kind !== "change") continue;
    if (record.kind === "change" && record.transaction && !(await isCommitted(location.store, record.transaction)))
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

/** The entries after a damaged batch cannot be replayed, but they still tell which objects were created. */
function addLaterCreates(draft: Draft, records: OpenJournal["records"]): void {
  const created = createdAfterDamage(records.flatMap((record) => (record?.kind === "change" ? record.entries : [])));
  if (created.length === 0 || !(draft.base ?? draft.changed)) return;
  const state = draft.deployment();
  draft.apply({ entries: [writeEntry(withUntracked(state, untrackedAmong(created, state)))] });
}

/** `inspect` without the lock. An update may publish between two reads, so a result that looks damaged is checked again. */
export async function inspectUnlocked(location: StackLocation): Promise<Inspection> {
  for (const next = countRounds(`read ${location.keys.checkpoint}`); ; next()) {
    const { files, open } = await readJournal(location);
    const inspection = await inspect(location, open);
    const looksOdd = inspection.damage ?? inspection.untracked;
    if (!looksOdd || (await listBatches(location)).at(-1)?.key === files.at(-1)?.key) return inspection;
  }
}

export async function readState(location: StackLocation, allowInvalid: boolean): Promise<StoredDeployment> {
  const [{ draft, damage }, late] = await Promise.all([inspectUnlocked(location), readLateOutcomes(location)]);
  if (damage && !allowInvalid) throw damage;
  if (!draft.exists) throw stackNotFound(location);
  const state = draft.deployment();
  if (!allowInvalid) verifyIntegrity(state);
  return withUntracked(state, untrackedAmong(late.resources, state));
}

function damaged({ url }: StackLocation, key: string): PurlinError {
  return new PurlinError("JOURNAL_DAMAGED", `${key} of ${url}, part of an unfinished update, is damaged or missing`, {
    hint: "`purlin stack export` gives the state up to that point, and `purlin state repair` accepts it. Objects that the update created later are in it as creates in doubt.",
  });
}
