import { AsyncResource } from "node:async_hooks";
import {
  type BatchCipher,
  batchesBySize,
  ByteString,
  encryptSecrets,
  EntryKind,
  isPurlinError,
  type JournalEntry,
  jsonSize,
  listObjects,
  mapResources,
  messageOf,
  type PendingOperation,
  type PropertyValue,
  PurlinError,
  type ResourceState,
  someValue,
  type StoredJournalEntry,
  toStoredResource,
} from "@purlin/model";
import { Gathering } from "./gathering.js";

export interface JournalSink {
  readonly encrypt: BatchCipher;
  /** Resolves once the entries are durable. It keeps trying through an outage, so a failure is final. */
  readonly append: (entries: readonly StoredJournalEntry[]) => Promise<void>;
  /** Gives an error if the state has no room for what this provider call would add. */
  readonly checkRoom?: (intent: PendingOperation<unknown>) => PurlinError | undefined;
  /**
   * Saves the outcomes among these entries on the local disk, in place of those that it saved before. Their secrets
   * are in plain. Gives the file, or nothing if there is nothing to save.
   */
  readonly saveLocally?: (unwritten: readonly StoredJournalEntry[]) => Promise<string | undefined>;
}

export interface JournalLimits {
  /** Entries are split into writes of about this size. */
  readonly batchBytes: number;
  /** A write that takes longer may be waiting out an outage, so its outcomes are saved in case this process is killed. */
  readonly slowWriteMs: number;
}

type Entry = JournalEntry<PropertyValue>;
type Saved = { readonly file?: string | undefined; readonly problem?: string };

const LIMITS: JournalLimits = { batchBytes: 16 * 1024 ** 2, slowWriteMs: 1000 };
/** Entries that nobody waits for are written once there are this many or this much, which keeps each message small. */
const LAZY_ENTRIES = 256;
const LAZY_BYTES = 4 * 1024 ** 2;
/** A large write is allowed one more millisecond for each so many bytes before it counts as slow. */
const BYTES_PER_MS = 2000;
const ADOPT_HINT = "Before the next `up`, adopt each with `purlin refresh --import-pending-creates URN ID`.";

/** Writes entries in order. All that arrive while one write is under way share the next. */
export class JournalWriter {
  /** Whether more steps are about to begin, so that a write may wait briefly for their intents. */
  expectsMore: () => boolean = () => false;
  readonly #sink: JournalSink;
  readonly #warn: (message: string) => void;
  readonly #limits: JournalLimits;
  /** Added since the last flush. */
  #open: Entry[] = [];
  #openBytes = 0;
  /** Not yet durable. The entries between two flushes form a group, which is never split between writes. */
  readonly #unwritten: Entry[][] = [];
  #scheduled = false;
  readonly #gathering = new Gathering();
  #written: Promise<void> = Promise.resolve();
  #isSlow = false;
  #saved: Promise<Saved> | undefined;
  /** How many of the unwritten groups belong in the local file. */
  #groupsToSave = 0;
  #isSaveQueued = false;
  #failure: { readonly cause: unknown; latest: unknown } | undefined;
  /** The creates that have begun, and whose outcome is neither durable nor named in an error. */
  readonly #creates = new Set<number>();
  /** A write serves many steps, so in a trace it belongs to the deployment and not to the step that asked first. */
  readonly #writeShared = AsyncResource.bind(() => this.#write());

  constructor(sink: JournalSink, warn: (message: string) => void, limits: JournalLimits = LIMITS) {
    this.#sink = sink;
    this.#warn = warn;
    this.#limits = limits;
  }

  add(entry: Entry): void {
    if (entry.operation) this.#gathering.noteIntent();
    if (entry.operation?.type === "creating") this.#creates.add(entry.operationID);
    this.#open.push(entry);
    this.#openBytes += jsonSize(entry.state);
    // A failure here comes back with the next flush.
    if (this.#open.length >= LAZY_ENTRIES || this.#openBytes >= LAZY_BYTES) this.#schedule().catch(() => undefined);
  }

  /**
   * After a write has failed, every flush fails: a journal with a gap in it would replay wrongly. Each error names the
   * created objects that no earlier one has named.
   *
   * A flush also fails if its last entry is an intent for which the state has no room. That intent is dropped, and the
   * journal stays usable.
   */
  flush(): Promise<void> {
    const intent = this.#open.at(-1)?.operation;
    const refusal = intent && this.#sink.checkRoom?.(intent);
    if (refusal) {
      this.#open.pop();
      return Promise.reject(refusal);
    }
    if (this.#closeGroup() && this.#isSlow) void this.#saveEarly();
    return this.#schedule();
  }

  #closeGroup(): boolean {
    if (this.#open.length === 0) return false;
    this.#unwritten.push(this.#open);
    this.#open = [];
    this.#openBytes = 0;
    return true;
  }

  #schedule(): Promise<void> {
    if (!this.#scheduled && this.#open.length + this.#unwritten.length > 0) {
      this.#scheduled = true;
      this.#written = this.#written.then(this.#writeShared, this.#writeShared);
    }
    return this.#written;
  }

  async #write(): Promise<void> {
    if (this.expectsMore()) await this.#gathering.wait();
    // The steps that the last write has set free have their next entries ready by then.
    await new Promise(setImmediate);
    this.#closeGroup();
    this.#scheduled = false;
    try {
      if (!this.#failure) return await this.#gathering.during(() => this.#writeGroups());
    } catch (error) {
      this.#failure = { cause: error, latest: error };
    }
    throw await this.#explain(this.#failure);
  }

  async #writeGroups(): Promise<void> {
    const groups = this.#unwritten.map((group) => {
      const entries = group.map(toStoredEntry);
      return { entries, size: jsonSize(entries) };
    });
    for (const batch of batchesBySize(groups, ({ size }) => size, this.#limits.batchBytes)) {
      const entries = batch.flatMap((group) => group.entries);
      const allowedMs = this.#limits.slowWriteMs + batch.reduce((sum, { size }) => sum + size, 0) / BYTES_PER_MS;
      const timer = setTimeout(() => void this.#saveEarly(), allowedMs);
      try {
        await this.#sink.append(await encryptSecrets(entries, this.#sink.encrypt));
      } finally {
        clearTimeout(timer);
        this.#isSlow = false;
      }
      this.#unwritten.splice(0, batch.length);
      this.#groupsToSave = Math.max(this.#groupsToSave - batch.length, 0);
      for (const { kind, operationID } of entries) if (kind !== EntryKind.begin) this.#creates.delete(operationID);
      // What is saved must not fall behind the journal. This adds no later group, or a busy update would save for ever,
      // and once nothing is left it removes the file.
      const saved = await this.#saved;
      if (saved?.file ?? saved?.problem) await this.#save();
    }
  }

  async #saveEarly(): Promise<void> {
    this.#isSlow = true;
    const { problem } = await this.#saveAll();
    const created = this.#createdObjects();
    if (problem === undefined || created.length === 0 || !this.#isSlow) return;
    const list = listObjects(created.map(({ state }) => state));
    this.#warn(`these were created, and are neither in the state yet nor on the local disk (${problem}):${list}`);
  }

  #saveAll(): Promise<Saved> {
    this.#groupsToSave = this.#unwritten.length;
    return this.#save();
  }

  /**
   * One at a time, so that the last one to finish has the latest entries. A save replays the whole state, so all who ask
   * before one has begun share it.
   */
  #save(): Promise<Saved> {
    if (this.#saved && this.#isSaveQueued) return this.#saved;
    this.#isSaveQueued = true;
    const save = async (): Promise<Saved> => {
      this.#isSaveQueued = false;
      const entries = this.#unwritten.slice(0, this.#groupsToSave).flat();
      return { file: await this.#sink.saveLocally?.(entries.map(toStoredEntry)) };
    };
    return (this.#saved = Promise.resolve(this.#saved)
      .then(save)
      .catch((error: unknown) => ({ problem: messageOf(error) })));
  }

  async #explain(failure: { readonly cause: unknown; latest: unknown }): Promise<unknown> {
    const created = this.#createdObjects();
    const { file, problem } = await this.#saveAll();
    if (created.length === 0) return failure.latest;
    for (const { operationID } of created) this.#creates.delete(operationID);
    const { cause } = failure;
    const list = listObjects(created.map(({ state }) => state));
    const hint = file
      ? `They are saved, encrypted, in ${file}. The next command on this machine that changes the stack records them. ` +
        "On another machine, adopt each with `purlin refresh --import-pending-creates URN ID`."
      : `Note these IDs: they are not saved on the local disk${problem ? ` (${problem})` : ""}. ${ADOPT_HINT}`;
    return (failure.latest = new PurlinError(
      isPurlinError(cause) ? cause.code : "STORE_FAILED",
      `${messageOf(cause)}\nThese were created, and may not be in the state:${list}`,
      { cause, hint },
    ));
  }

  #createdObjects(): { operationID: number; state: ResourceState }[] {
    return this.#unwritten
      .flat()
      .flatMap(({ operationID, state }) => (state?.id && this.#creates.has(operationID) ? { operationID, state } : []));
  }
}

function toStoredEntry({ state, operation, newSnapshot, ...entry }: Entry): StoredJournalEntry {
  const { inputs = {}, outputs = {} } = state ?? operation?.resource ?? {};
  return {
    ...entry,
    ...(state && { state: toStoredResource(state) }),
    ...(operation && { operation: { ...operation, resource: toStoredResource(operation.resource) } }),
    ...(newSnapshot && { newSnapshot: mapResources(newSnapshot, toStoredResource) }),
    ...(someValue([inputs, outputs], (value) => value instanceof ByteString) && { requiresByteString: true }),
  };
}
