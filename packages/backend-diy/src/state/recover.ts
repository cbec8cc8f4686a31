import { EntryKind, type StoredJournalEntry, verifyIntegrity } from "@purlin/model";
import { type Checkpoint, revocationKey } from "../checkpoint/find.js";
import type { Encryption } from "../encryption/objects.js";
import { isConversion, keyOfJournal } from "../journal/encrypted.js";
import { batchKey, listBatches } from "../journal/files.js";
import { type JournalHead, type OpenJournal, readJournal } from "../journal/read.js";
import { seal } from "../journal/seal.js";
import { decide } from "../journal/transactions.js";
import { JournalWriter } from "../journal/writer.js";
import type { Lease } from "../lease/lease.js";
import type { StackLocation } from "../location.js";
import { countRounds } from "../stores/rounds.js";
import { Conflict } from "../stores/store.js";
import { writeEntry } from "../journal/draft.js";
import { finish } from "./finish.js";
import { inspect, type Inspection, inspectUnlocked } from "./inspect.js";
import { isValid, Publisher } from "./publisher.js";
import { describeObject } from "./untracked.js";

export interface Recovery {
  readonly head: JournalHead;
  readonly notices: readonly string[];
  /** State that could not be published, for the next journal to start with. */
  readonly carried: readonly StoredJournalEntry[];
  /** What the last journal says, if the stack is encrypted. */
  readonly encryption: Encryption | undefined;
}

/** Each round adds to the journal, and the last holder has at most one write under way that can spoil a round. */
const MAX_SETTLING_ROUNDS = 5;

/** Takes an open journal from its last holder, and publishes what it leads to. */
export async function recover(location: StackLocation, lease: Lease, allowInvalid: boolean): Promise<Recovery> {
  let head = await readJournal(location);
  const notices: string[] = [];
  const countSeal = countRounds(`seal ${location.keys.journal}`);
  const countSettling = countRounds(`write ${location.keys.checkpoint}`, MAX_SETTLING_ROUNDS);
  while (head.open) {
    await lease.verify();
    const { open } = head;
    if (keyOfJournal(open) ?? isConversion(open)) await assertOpens(location, allowInvalid);
    const writer = new JournalWriter(location, open.epoch, open.next);
    // That batch may have been written and deleted since the listing, so the seal counts only if it is the last batch.
    if (
      (await seal(writer)) &&
      (await listBatches(location)).at(-1)?.key === batchKey(location, open.epoch, open.next)
    ) {
      const { carried, notice, encryption } = await settle(location, open, writer, allowInvalid);
      notices.push(...notice);
      if (carried) return { head, notices, carried, encryption };
      countSettling();
    } else countSeal();
    head = await readJournal(location);
  }
  return { head, notices, carried: [], encryption: head.closed };
}

/** A command that cannot open an encrypted stack writes nothing, not even a seal. */
async function assertOpens(location: StackLocation, allowInvalid: boolean): Promise<void> {
  const { draft, damage } = await inspectUnlocked(location);
  const problem = damage ?? (draft.isReadable ? undefined : draft.failure);
  if (problem && !allowInvalid) throw problem;
}

async function settle(
  location: StackLocation,
  journal: OpenJournal,
  writer: JournalWriter,
  allowInvalid: boolean,
): Promise<{ carried?: StoredJournalEntry[]; notice: string[]; encryption?: Encryption | undefined }> {
  const { store, keys } = location;
  const { records } = journal;
  await store.staging?.revoke(keys.staged);
  for (const record of records)
    if (record?.kind === "change" && record.transaction) await decide(store, record.transaction, false);

  const inspection = await inspect(location, journal);
  const { draft, damage, checkpoints, untracked } = inspection;
  const opening = inspection.opening ?? records[0];
  if (damage || opening?.kind !== "open" || (draft.changed && draft.exists && !isValid(draft.deployment()))) {
    if (allowInvalid) {
      const carried = draft.exists && draft.isReadable ? [writeEntry(draft.deployment())] : [];
      return { carried, notice: damage ? [damage.message] : [], encryption: draft.encryption };
    }
    if (damage) throw damage;
    verifyIntegrity(draft.deployment());
  }

  const isBase = opening?.kind === "open" && checkpoints[0]?.hash === opening.base?.hash;
  const publisher = new Publisher(location, writer, inspection, isBase ? checkpoints[0] : undefined);
  const verdict = records.flatMap((record) => (record?.kind === "commit" ? (record.verdict ?? []) : [])).at(-1);
  const notice = draft.changed || untracked ? [describe(inspection, journal)] : [];
  // Untracked objects go into the next journal: this one must not claim a checkpoint that its entries do not lead to.
  if (untracked && draft.changed) {
    await revokeUnwritten(location, journal, checkpoints);
    return { carried: draft.entries, notice };
  }
  try {
    if (draft.changed && opening?.kind === "open") {
      await finish(location, draft, publisher, {
        // A conversion gets no record here, since that would need the keys from both before and after it.
        update: isConversion(journal) ? { ...opening.update, kind: "" } : opening.update,
        verdict: verdict ?? { result: "failed", resourceChanges: {} },
        allowInvalid,
      });
    }
  } catch (error) {
    // The last holder's own publish has landed meanwhile. The next round starts from that.
    if (error instanceof Conflict) return { notice: [] };
    throw error;
  }
  await revokeUnwritten(location, journal, [...checkpoints, ...publisher.checkpoints]);
  const seals = records.flatMap((record, batch) => (record?.kind === "seal" ? [batch] : []));
  await writer.close(new Set([...seals, journal.next]), publisher.encryptionOf(draft));
  return { notice };
}

/**
 * Revokes each checkpoint that an earlier holder announced as its last act, unless it is among `written`. Call it only
 * once the version which that write expects is gone: it could otherwise replace the only checkpoint that counts.
 */
async function revokeUnwritten(
  location: StackLocation,
  { records }: OpenJournal,
  written: readonly Checkpoint[],
): Promise<void> {
  if (location.store.staging) return;
  for (const [batch, record] of records.entries()) {
    const wasLast = batch === records.length - 1 || records[batch + 1]?.kind === "seal";
    if (record?.kind === "commit" && record.hash && wasLast && !written.some(({ hash }) => hash === record.hash))
      await location.store.put(revocationKey(location, record.hash), Buffer.from("{}"));
  }
}

function describe({ draft, untracked }: Inspection, { records: [opening] }: OpenJournal): string {
  const update = opening?.kind === "open" ? opening.update : undefined;
  const what = `the ${update?.kind || "change"} that began at ${new Date(Number(update?.stamp.slice(0, -6))).toISOString()} did not finish`;
  if (untracked) {
    const list = untracked.map((object) => `\n  - ${describeObject(object)}`).join("");
    return `${what}, and another tool has written the state since. ${list ? `Only its journal knew of:${list}` : "Its journal knew of no other objects."}`;
  }
  const recorded = draft.entries.filter(({ kind }) => kind !== EntryKind.begin).length;
  const pending = draft.exists ? (draft.deployment().pending_operations ?? []) : [];
  const inFlight = pending.map(({ type, resource }) => `\n  - in doubt: ${type} ${resource.urn}`).join("");
  return `${what}. Recovered ${recorded} ${recorded === 1 ? "entry" : "entries"} from its journal.${inFlight}`;
}
