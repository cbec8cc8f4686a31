import {
  type BatchCipher,
  ByteString,
  encryptSecrets,
  type JournalEntry,
  mapResources,
  type PropertyValue,
  someValue,
  type StoredJournalEntry,
  toStoredResource,
} from "@purlin/model";

export interface JournalSink {
  readonly encrypt: BatchCipher;
  /** Resolves once the entries are durable. */
  readonly append: (entries: readonly StoredJournalEntry[]) => Promise<void>;
}

/** Entries that nobody waits for are written once there are this many, which keeps each message small. */
const LAZY_ENTRIES = 256;

/** Writes entries in order. All that arrive while one write is under way share the next. */
export class JournalWriter {
  readonly #sink: JournalSink;
  #queued: JournalEntry<PropertyValue>[] = [];
  #scheduled = false;
  #written: Promise<void> = Promise.resolve();

  constructor(sink: JournalSink) {
    this.#sink = sink;
  }

  add(entry: JournalEntry<PropertyValue>): void {
    // A failure here comes back with the next flush.
    if (this.#queued.push(entry) === LAZY_ENTRIES) this.flush().catch(() => undefined);
  }

  /** After one failure every flush fails: a journal with a gap in it would replay wrongly. */
  flush(): Promise<void> {
    if (this.#queued.length > 0 && !this.#scheduled) {
      this.#scheduled = true;
      this.#written = this.#written.then(() => this.#write());
    }
    return this.#written;
  }

  async #write(): Promise<void> {
    // The steps that the last write has set free have their next entries ready by then.
    await new Promise(setImmediate);
    const entries = this.#queued;
    this.#queued = [];
    this.#scheduled = false;
    await this.#sink.append(await encryptSecrets(entries.map(toStoredEntry), this.#sink.encrypt));
  }
}

function toStoredEntry({ state, operation, newSnapshot, ...entry }: JournalEntry<PropertyValue>): StoredJournalEntry {
  const { inputs = {}, outputs = {} } = state ?? operation?.resource ?? {};
  return {
    ...entry,
    ...(state && { state: toStoredResource(state) }),
    ...(operation && { operation: { ...operation, resource: toStoredResource(operation.resource) } }),
    ...(newSnapshot && { newSnapshot: mapResources(newSnapshot, toStoredResource) }),
    ...(someValue([inputs, outputs], (value) => value instanceof ByteString) && { requiresByteString: true }),
  };
}
