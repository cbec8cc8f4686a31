import { type StateKey, verifyIntegrity } from "@purlin/model";
import { findCheckpoints } from "../checkpoint/find.js";
import { type BatchFile, listBatches } from "../journal/files.js";
import { readRecord } from "../journal/read.js";
import { newStamp, type UpdateInfo } from "../journal/records.js";
import { JournalWriter, leaseLost } from "../journal/writer.js";
import { acquireLease } from "../lease/acquire.js";
import type { Lease } from "../lease/lease.js";
import { type StackLocation, stackExists, stackNotFound } from "../location.js";
import { deleteAll, mapLimited } from "../stores/bulk.js";
import { writeEntry } from "../journal/draft.js";
import { draftFrom } from "./base.js";
import { fetchLateOutcomes, readLateOutcomes } from "./late.js";
import { recover } from "./recover.js";
import { describeObject, untrackedAmong, withUntracked } from "./untracked.js";
import { Update } from "./update.js";

export interface BeginOptions extends Partial<Omit<UpdateInfo, "stamp">> {
  /** Whether the stack has to be there, or has to be absent. */
  readonly exists: boolean;
  /** The key of a new stack that is to be encrypted. */
  readonly key?: StateKey | undefined;
  readonly allowInvalid?: boolean;
  readonly waitSeconds?: number;
  readonly signal?: AbortSignal;
}

export interface Begun {
  readonly update: Update;
  readonly notices: readonly string[];
}

/** Takes the lock, settles what an earlier holder left, and opens a journal. An update of no kind gets no history. */
export async function beginUpdate(location: StackLocation, options: BeginOptions): Promise<Begun> {
  const lease = await acquireLease(location, options.waitSeconds ?? 0, options.signal);
  try {
    return await openJournal(location, lease, options);
  } catch (error) {
    await lease.release();
    throw error;
  }
}

async function openJournal(location: StackLocation, lease: Lease, options: BeginOptions): Promise<Begun> {
  const { exists, allowInvalid = false, kind = "", message = "", environment = {}, config = {} } = options;
  const { head, notices, carried, encryption } = await recover(location, lease, allowInvalid);
  const [found, lateFiles] = await Promise.all([findCheckpoints(location), fetchLateOutcomes(location)]);
  const [current] = found.checkpoints;
  const currentHash = current?.hash ?? null;
  const isNew = !current && carried.length === 0;
  // State that is carried over replaces whichever checkpoint is there.
  const expected = carried.length > 0 ? encryption && { ...encryption, hash: currentHash } : encryption;
  const draft = await draftFrom(location, current, isNew ? options.key && { key: options.key, hash: null } : expected);
  draft.apply({ entries: carried });
  if (draft.exists !== exists) throw exists ? stackNotFound(location) : stackExists(location);
  if (exists && !allowInvalid) verifyIntegrity(draft.deployment());

  const { isReadable } = draft;
  const late = await readLateOutcomes(location, lateFiles, draft.key);
  const untracked = isReadable ? untrackedAmong(late.resources, draft.deployment()) : [];
  if (untracked.length > 0) draft.apply({ entries: [writeEntry(withUntracked(draft.deployment(), untracked))] });

  const info = { kind, message, environment, config, exactConfig: options.exactConfig, stamp: newStamp() };
  const journal = new JournalWriter(location, (head.files.at(-1)?.epoch ?? 0) + 1, 0, draft.key);
  await lease.verify();
  await journal.append({
    kind: "open",
    update: info,
    base: current ? { hash: current.hash, version: current.version } : null,
    expected: draft.encryption?.hash === currentHash ? undefined : draft.encryption?.hash,
    entries: draft.entries,
  });
  // If this process was suspended before that write, another update may have used this epoch and deleted its batches.
  const latest = (await listBatches(location)).at(-1);
  if (latest?.epoch !== journal.epoch || latest.batch !== 0) throw leaseLost(location);
  await deleteAll(location.store, [...(isReadable ? late.files : []), ...(await spentBatches(location, head.files))]);

  const lateNotices = untracked.map(
    (object) => `an update that had lost this stack still created ${describeObject(object)}`,
  );
  return {
    update: new Update({ location, lease, journal, draft, found, info, allowInvalid }),
    notices: [...notices, ...lateNotices, ...late.notices],
  };
}

/** The batches of the last epoch that can be deleted. Each update does this for the one before it. */
async function spentBatches(location: StackLocation, files: readonly BatchFile[]): Promise<BatchFile[]> {
  const last = files.filter(({ epoch }) => epoch === files.at(-1)?.epoch);
  const records = await mapLimited(last, ({ key }) => readRecord(location, key).catch(() => undefined));
  const wasTakenOver = records.some((record) => record?.kind === "seal");
  // Where there was a takeover, the closing batch stays too: it tells a paused successor that it is too late.
  return last.filter(
    (_, index) => records[index]?.kind !== "seal" && !(wasTakenOver && records[index]?.kind === "close"),
  );
}
