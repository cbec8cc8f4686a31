import {
  headerOf,
  isPurlinError,
  PurlinError,
  type StateKey,
  type StoredDeployment,
  type StoredResource,
  verifyIntegrity,
} from "@purlin/model";
import { findCheckpoints, type FoundCheckpoints, hashOf } from "../checkpoint/find.js";
import type { Encryption } from "../encryption/objects.js";
import { type DecryptedJournal, decryptJournal, isConversion, keyOfJournal } from "../journal/encrypted.js";
import { baseKey, batchKey, listBatches } from "../journal/files.js";
import { type OpenJournal, readJournal } from "../journal/read.js";
import type { Opening } from "../journal/records.js";
import { isCommitted } from "../journal/transactions.js";
import { type StackLocation, stackNotFound } from "../location.js";
import { countRounds } from "../stores/rounds.js";
import { type Draft, writeEntry } from "../journal/draft.js";
import { draftFrom } from "./base.js";
import { fetchLateOutcomes, readLateOutcomes } from "./late.js";
import { createdAfterDamage, outcomesOfCreates, resourcesIn, untrackedAmong, withUntracked } from "./untracked.js";

export interface Inspection extends FoundCheckpoints {
  readonly draft: Draft;
  /** The journal's first batch, decrypted, if it has been replayed. */
  readonly opening?: Opening;
  /** The draft stops short of the journal's end. */
  readonly damage?: PurlinError | undefined;
  /** Set when another tool has written the checkpoint since the journal began: what only the journal knows. */
  readonly untracked?: readonly StoredResource[];
}

const ACCEPT =
  "An unfinished update has the whole state in its journal. `purlin stack export` gives it, and `purlin state repair` writes it back.";

/** Works out the true state of a stack, and writes nothing. `closed` is what the last journal said, if none is open. */
export async function inspect(
  location: StackLocation,
  journal: OpenJournal | undefined,
  closed?: Encryption,
): Promise<Inspection> {
  const found = await findCheckpoints(location);
  const [current] = found.checkpoints;
  if (!journal) return { ...found, draft: await draftFrom(location, current, closed) };
  const [journalKey, currentKey] = [keyOfJournal(journal), current && headerOf(current.data)?.key];
  // A conversion has happened if the checkpoint is under another key than the journal, and otherwise it has not. Either
  // way the checkpoint is written again, which stops a holder that was paused before its own write.
  if (isConversion(journal) && journal.records[0] && journalKey?.wrapped !== currentKey?.wrapped) {
    const draft = await draftFrom(location, current);
    if (draft.base) {
      draft.touch();
      return { ...found, draft };
    }
  }
  const key = journalKey ?? currentKey;
  const inspection = await inspectJournal(location, found, await decryptJournal(location, journal, key), key);
  if (isConversion(journal) && inspection.draft.base) inspection.draft.touch();
  return inspection;
}

async function inspectJournal(
  location: StackLocation,
  found: FoundCheckpoints,
  journal: DecryptedJournal,
  key: StateKey | undefined,
): Promise<Inspection> {
  const [current] = found.checkpoints;
  const currentHash = current?.hash ?? null;
  const fromCurrent = (hash = currentHash): Promise<Draft> => draftFrom(location, current, key && { key, hash });
  const [opening] = journal.records;
  if (opening?.kind !== "open")
    return { ...found, draft: await fromCurrent(), damage: damagedBatch(location, journal, 0) };

  const baseHash = opening.base?.hash ?? null;
  const expectedHash = opening.expected ?? baseHash;
  const copy = currentHash === baseHash ? current : await location.store.get(baseKey(location, journal.epoch));
  const hasBase = baseHash === null || (copy !== undefined && hashOf(copy.data) === baseHash);
  const isOurs =
    currentHash === baseHash ||
    journal.records.some((record) => record?.kind === "commit" && record.hash === currentHash);
  if (isOurs && !hasBase)
    return { ...found, draft: await fromCurrent(), damage: damaged(location, baseKey(location, journal.epoch)) };
  const base = baseHash && copy ? { ...copy, hash: baseHash } : undefined;
  const replayed = hasBase
    ? await replayOver(location, await draftFrom(location, base, key && { key, hash: expectedHash }), journal)
    : undefined;
  if (replayed && isOurs) return { ...found, ...replayed, opening };

  // The entries point into a base that is gone, so replaying them over this checkpoint would corrupt it.
  const isUnborn = baseHash === null && !replayed?.draft.exists;
  const draft = await (isUnborn ? draftFrom(location, current) : fromCurrent(expectedHash));
  // No other tool can write an encrypted checkpoint, so there the journal stays the truth.
  if (key && replayed?.draft.exists) {
    const damage = isPurlinError(draft.failure) ? draft.failure : damaged(location, location.keys.checkpoint);
    return { ...found, draft: replayed.draft, damage: new PurlinError(damage.code, damage.message, { hint: ACCEPT }) };
  }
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
  draft: Draft,
  journal: DecryptedJournal,
): Promise<Pick<Inspection, "draft" | "damage">> {
  for (const [batch, record] of journal.records.entries()) {
    if (!record) {
      addLaterCreates(draft, journal.records.slice(batch + 1));
      return { draft, damage: damagedBatch(location, journal, batch) };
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
  if (created.length === 0 || !draft.isReadable) return;
  const state = draft.deployment();
  draft.apply({ entries: [writeEntry(withUntracked(state, untrackedAmong(created, state)))] });
}

/** `inspect` without the lock. An update may publish between two reads, so a result that looks damaged is checked again. */
export async function inspectUnlocked(location: StackLocation): Promise<Inspection> {
  for (const next = countRounds(`read ${location.keys.checkpoint}`); ; next()) {
    const { files, open, closed } = await readJournal(location);
    const inspection = await inspect(location, open, closed);
    const looksOdd = inspection.damage ?? inspection.untracked ?? inspection.draft.failure;
    if (!looksOdd || (await listBatches(location)).at(-1)?.key === files.at(-1)?.key) return inspection;
  }
}

export async function readState(location: StackLocation, allowInvalid: boolean): Promise<StoredDeployment> {
  const [{ draft, damage }, lateFiles] = await Promise.all([inspectUnlocked(location), fetchLateOutcomes(location)]);
  if (damage && !allowInvalid) throw damage;
  if (!draft.exists) throw stackNotFound(location);
  const state = draft.deployment();
  if (!allowInvalid) verifyIntegrity(state);
  const late = await readLateOutcomes(location, lateFiles, draft.key);
  return withUntracked(state, untrackedAmong(late.resources, state));
}

function damagedBatch(location: StackLocation, { epoch, faults }: DecryptedJournal, batch: number): PurlinError {
  return damaged(location, batchKey(location, epoch, batch), faults.get(batch));
}

function damaged({ url }: StackLocation, key: string, fault?: string): PurlinError {
  const message = fault
    ? `the journal of an unfinished update is damaged: ${fault}`
    : `${key} of ${url}, part of an unfinished update, is damaged or missing`;
  return new PurlinError("JOURNAL_DAMAGED", message, {
    hint: "`purlin stack export` gives the state up to that point, and `purlin state repair` accepts it. Objects that the update created later are in it as creates in doubt.",
  });
}
