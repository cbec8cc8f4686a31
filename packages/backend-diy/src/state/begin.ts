import { verifyIntegrity } from "@purlin/model";
import { findCheckpoints } from "../checkpoint/find.js";
import { type BatchFile, listBatches } from "../journal/files.js";
import { readRecord } from "../journal/read.js";
import { newStamp, type UpdateInfo } from "../journal/records.js";
import { JournalWriter, leaseLost } from "../journal/writer.js";
import { acquireLease } from "../lease/acquire.js";
import type { Lease } from "../lease/lease.js";
import { type Place, stackExists, stackNotFound } from "../site.js";
import { deleteAll, mapLimited } from "../stores/bulk.js";
import { Draft, writeEntry } from "./draft.js";
import { readBase } from "./inspect.js";
import { recover } from "./recover.js";
import { describeStray, readLateOutcomes, straysAmong, withStrays } from "./strays.js";
import { Update } from "./update.js";

export interface BeginOptions extends Partial<Omit<UpdateInfo, "stamp">> {
  /** Whether the stack has to be there, or has to be absent. */
  readonly exists: boolean;
  readonly allowInvalid?: boolean;
  readonly waitSeconds?: number;
  readonly signal?: AbortSignal;
}

export interface Begun {
  readonly update: Update;
  readonly notices: readonly string[];
}

/** Takes the lock, settles what an earlier holder left, and opens a journal. An update of no kind gets no history. */
export async function beginUpdate(place: Place, options: BeginOptions): Promise<Begun> {
  const lease = await acquireLease(place, options.waitSeconds ?? 0, options.signal);
  try {
    return await openJournal(place, lease, options);
  } catch (error) {
    await lease.release();
    throw error;
  }
}

async function openJournal(place: Place, lease: Lease, options: BeginOptions): Promise<Begun> {
  const { exists, allowInvalid = false, kind = "", message = "", environment = {}, config = {} } = options;
  const { head, notices, carried } = await recover(place, lease, allowInvalid);
  const [checkpoints, late] = await Promise.all([findCheckpoints(place), readLateOutcomes(place)]);
  const [current] = checkpoints;
  const draft = new Draft(await readBase(place, current));
  draft.apply({ entries: carried });
  if (draft.exists !== exists) throw exists ? stackNotFound(place) : stackExists(place);
  if (exists && !allowInvalid) verifyIntegrity(draft.deployment());

  const isReadable = draft.base ?? draft.changed;
  const strays = isReadable ? straysAmong(late.resources, draft.deployment()) : [];
  if (strays.length > 0) draft.apply({ entries: [writeEntry(withStrays(draft.deployment(), strays))] });

  const info = { kind, message, environment, config, stamp: newStamp() };
  const journal = new JournalWriter(place, (head.files.at(-1)?.epoch ?? 0) + 1, 0);
  await lease.verify();
  await journal.append({
    kind: "open",
    update: info,
    base: current ? { hash: current.hash, version: current.version } : null,
    entries: draft.entries,
  });
  // Had we been paused before that write, a whole update could have used this epoch and tidied its batches away.
  const latest = (await listBatches(place)).at(-1);
  if (latest?.epoch !== journal.epoch || latest.batch !== 0) throw leaseLost(place);
  await deleteAll(place.store, [...(isReadable ? late.files : []), ...(await spentBatches(place, head.files))]);

  const lateNotices = strays.map((stray) => `an update that had lost this stack still created ${describeStray(stray)}`);
  return {
    update: new Update({ place, lease, journal, draft, checkpoints, info, allowInvalid }),
    notices: [...notices, ...lateNotices],
  };
}

/** Of the last epoch only, since each update tidies up after the one before. */
async function spentBatches(place: Place, files: readonly BatchFile[]): Promise<BatchFile[]> {
  const last = files.filter(({ epoch }) => epoch === files.at(-1)?.epoch);
  const records = await mapLimited(last, ({ key }) => readRecord(place, key).catch(() => undefined));
  const wasTakenOver = records.some((record) => record?.kind === "seal");
  // Where there was a takeover, the closing batch stays too: it tells a paused successor that it is too late.
  return last.filter(
    (_, index) => records[index]?.kind !== "seal" && !(wasTakenOver && records[index]?.kind === "close"),
  );
}
