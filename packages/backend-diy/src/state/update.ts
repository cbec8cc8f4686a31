import { randomUUID } from "node:crypto";
import {
  EntryKind,
  isPurlinError,
  PurlinError,
  type StateKey,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import type { FoundCheckpoints } from "../checkpoint/find.js";
import { encodeBatch } from "../journal/encrypted.js";
import { type Change, type UpdateInfo, type Verdict } from "../journal/records.js";
import type { JournalWriter } from "../journal/writer.js";
import type { Lease } from "../lease/lease.js";
import type { StackLocation } from "../location.js";
import { Conflict } from "../stores/store.js";
import { type Draft, writeEntry } from "../journal/draft.js";
import { finish } from "./finish.js";
import { withoutMarker } from "../checkpoint/marker.js";
import { isValid, Publisher } from "./publisher.js";
import { outcomesOfCreates } from "./untracked.js";

export interface UpdateParts {
  readonly location: StackLocation;
  readonly lease: Lease;
  readonly journal: JournalWriter;
  readonly draft: Draft;
  readonly found: FoundCheckpoints;
  readonly info: UpdateInfo;
  readonly allowInvalid: boolean;
}

/** Below this size a journal is not worth a checkpoint. */
const MIN_JOURNAL_BYTES = 1 << 20;
const PUBLISH_INTERVAL_MS = 30_000;
/** The pause after a publish is at least this many times as long as the publish took. */
const PUBLISH_TIME_SHARE = 50;

/** The one writer of a stack, from taking its lock to freeing it. Its calls must not overlap. */
export class Update {
  readonly #parts: UpdateParts;
  readonly #publisher: Publisher;
  #staged: Change | undefined;
  #stagedKey: { readonly key: StateKey | undefined } | undefined;
  #hasFailed = false;
  #published: { readonly journalBytes: number; readonly dueAt: number } | undefined;

  constructor(parts: UpdateParts) {
    this.#parts = parts;
    this.#publisher = new Publisher(parts.location, parts.journal, parts.found, parts.found.checkpoints[0]);
  }

  get location(): StackLocation {
    return this.#parts.location;
  }

  get draft(): Draft {
    return this.#parts.draft;
  }

  get epoch(): number {
    return this.#parts.journal.epoch;
  }

  verifyLease(): Promise<void> {
    return this.#parts.lease.verifyIfStale();
  }

  /** The state that the journal's next entry applies to. While the lease holds, the store has no other. */
  async readState(): Promise<StoredDeployment> {
    await this.verifyLease();
    return this.draft.deployment();
  }

  append(entries: readonly StoredJournalEntry[]): Promise<void> {
    return this.#throughOutages(() => this.#append(entries));
  }

  async #append(entries: readonly StoredJournalEntry[]): Promise<void> {
    const { journal, lease, draft } = this.#parts;
    try {
      await lease.verifyIfStale();
      await journal.append({ kind: "change", entries });
    } catch (error) {
      if (isPurlinError(error, "LEASE_LOST")) await this.#saveLateOutcomes(entries).catch(() => undefined);
      throw error;
    }
    draft.apply({ entries });
    if (this.#isPublishDue(entries)) await this.#publishMidway();
    // Check the lease again before the caller starts a step: this process may have been suspended since the write.
    await lease.verifyIfStale();
  }

  /** Without a state, the stack is to be removed. Nothing is written before `commitStaged` or `end`. */
  stage(state: StoredDeployment | undefined): void {
    this.#staged = state
      ? { kind: "change", entries: [writeEntry(withoutMarker(state))] }
      : { kind: "change", entries: [], remove: true };
  }

  /**
   * Has `end` write the checkpoint under this key, or in plaintext. What is staged then bypasses the journal, so that one
   * write changes both: before it the old key opens everything, and after it the new one does.
   */
  stageKey(key: StateKey | undefined): void {
    this.#stagedKey = { key };
  }

  /** Writes the staged change to the journal. Call the returned function to apply it, once any transaction is committed. */
  async writeStaged(transaction?: string): Promise<() => void> {
    const change = this.#staged;
    this.#staged = undefined;
    if (!change) return () => undefined;
    await this.#parts.lease.verifyIfStale();
    await this.#parts.journal.append({ ...change, ...(transaction && { transaction }) });
    return () => this.draft.apply(change);
  }

  /** Without a verdict the update is abandoned, and what is only staged is dropped. */
  async end(verdict: Verdict | undefined): Promise<void> {
    try {
      await this.#throughOutages(() => this.#end(verdict));
    } finally {
      await this.#parts.lease.release();
    }
  }

  async #end(verdict: Verdict | undefined): Promise<void> {
    const { location, draft, journal, lease, info, allowInvalid } = this.#parts;
    if (verdict && this.#stagedKey && this.#stagedKey.key !== draft.key) {
      if (this.#staged) draft.apply(this.#staged);
      draft.touch();
      draft.key = this.#stagedKey.key;
    } else if (verdict) (await this.writeStaged())();
    await lease.verifyIfStale();
    // Invalid state that was only carried over stays in the journal, for a later repair.
    if (!verdict && draft.changed && draft.exists && !isValid(draft.deployment())) return;
    if (verdict ?? draft.changed) {
      const ending = verdict
        ? { update: info, verdict }
        : { update: { ...info, kind: "" }, verdict: { result: "failed", resourceChanges: {} } as const };
      await finish(location, draft, this.#publisher, { ...ending, allowInvalid }).catch(explainConflict);
    }
    await journal.close(new Set(), this.#publisher.encryptionOf(draft));
  }

  /** Waits out a store that fails, for as long as a lease lasts. An update that has waited in vain does not wait again. */
  async #throughOutages(work: () => Promise<void>): Promise<void> {
    const { location, lease } = this.#parts;
    if (this.#hasFailed || !location.store.throughOutages) return work();
    let hasNotified = false;
    const onWait = ({ message }: Error): void => {
      if (!hasNotified) location.notify(`${message}. Trying again for up to ${Math.ceil(lease.seconds)} s`);
      hasNotified = true;
    };
    try {
      await location.store.throughOutages({ ms: lease.seconds * 1000, onWait }, work);
    } catch (error) {
      this.#hasFailed = true;
      throw error;
    }
  }

  /** Frees the lock, and leaves the journal for the next command to settle. */
  abort(): Promise<void> {
    return this.#parts.lease.release();
  }

  /** Waiting until the journal has outgrown the checkpoint keeps all writing in proportion to the steps. */
  #isPublishDue(entries: readonly StoredJournalEntry[]): boolean {
    if (!this.#published) return entries.some(({ kind }) => kind === EntryKind.begin);
    const grown = this.#parts.journal.bytes - this.#published.journalBytes;
    return (
      grown > Math.max(this.#publisher.checkpoints[0]?.data.length ?? 0, MIN_JOURNAL_BYTES) ||
      Date.now() > this.#published.dueAt
    );
  }

  async #publishMidway(): Promise<void> {
    const started = Date.now();
    await this.#publisher.publish(this.draft, undefined, this.#parts.allowInvalid).catch(explainConflict);
    const pause = Math.max(PUBLISH_INTERVAL_MS, (Date.now() - started) * PUBLISH_TIME_SHARE);
    this.#published = { journalBytes: this.#parts.journal.bytes, dueAt: Date.now() + pause };
  }

  /** Only creates matter here: a lost update or delete leaves no object that nobody knows of. */
  async #saveLateOutcomes(entries: readonly StoredJournalEntry[]): Promise<void> {
    const outcomes = outcomesOfCreates(entries, this.draft.entries);
    if (outcomes.length === 0) return;
    const { location, draft } = this;
    const path = location.keys.late + randomUUID();
    await location.store.put(
      path,
      await encodeBatch(location, draft.key, path, { kind: "change", entries: outcomes }, ""),
    );
  }
}

function explainConflict(error: unknown): never {
  if (!(error instanceof Conflict)) throw error;
  throw new PurlinError("LEASE_LOST", `${error.message} during this update`, {
    hint: "Run the command again. It reports what only this update's journal knows.",
  });
}
