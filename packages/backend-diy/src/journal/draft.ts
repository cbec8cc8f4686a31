import {
  EntryKind,
  type JsonObject,
  Replayer,
  type Json,
  type StateKey,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import type { Encryption } from "../encryption/objects.js";
import type { Change } from "./records.js";

/** The content of a checkpoint, or the error from reading it. Undefined if there is no checkpoint. */
export type Base =
  { readonly deployment: StoredDeployment; readonly envelope: JsonObject } | { readonly failure: Error } | undefined;

export function writeEntry(newSnapshot: StoredDeployment): StoredJournalEntry {
  return { version: 1, kind: EntryKind.write, sequenceID: 0, operationID: 0, newSnapshot };
}

/** The state of a stack during an update: its base, with the journal entries so far applied. */
export class Draft {
  readonly #base: Base;
  #replayer: Replayer<Json> | undefined;
  readonly entries: StoredJournalEntry[] = [];
  removed = false;

  /** The key that the next checkpoint goes under. */
  key: StateKey | undefined;

  /** `encryption` is that of the stack when the update began. */
  constructor(
    base: Base,
    readonly encryption?: Encryption,
  ) {
    this.#base = base;
    this.key = encryption?.key;
  }

  get failure(): Error | undefined {
    return this.#base && "failure" in this.#base ? this.#base.failure : undefined;
  }

  /** Whether `deployment` has a state to give, or else throws `failure`. */
  get isReadable(): boolean {
    return this.base !== undefined || this.changed;
  }

  get converts(): boolean {
    return this.key !== this.encryption?.key;
  }

  get envelope(): JsonObject {
    return this.#base && "envelope" in this.#base ? this.#base.envelope : {};
  }

  get base(): StoredDeployment | undefined {
    return this.#base && "deployment" in this.#base ? this.#base.deployment : undefined;
  }

  get exists(): boolean {
    return !this.removed && (this.#base !== undefined || this.entries.length > 0);
  }

  get changed(): boolean {
    return this.removed || this.entries.length > 0;
  }

  apply({ entries, remove }: Pick<Change, "entries" | "remove">): void {
    for (const entry of entries) {
      // A whole new state needs nothing from a base that cannot be read.
      this.#replayer ??= new Replayer(entry.kind === EntryKind.write ? {} : this.#readableBase());
      this.#replayer.apply(entry);
      this.entries.push(entry);
    }
    this.removed ||= remove === true;
  }

  /** Makes the draft count as changed, so that a checkpoint is written although the state is the same. */
  touch(): void {
    if (!this.changed) this.apply({ entries: [writeEntry(this.deployment())] });
  }

  deployment(): StoredDeployment {
    const last = this.entries.at(-1);
    // Exactly as it was given: a replay would put it in order and drop some pending operations.
    if (last?.kind === EntryKind.write) return last.newSnapshot ?? {};
    return this.#replayer?.deployment() ?? this.#readableBase();
  }

  #readableBase(): StoredDeployment {
    if (this.failure) throw this.failure;
    return this.base ?? {};
  }
}
