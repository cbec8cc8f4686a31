// An entry that cannot be replayed would spoil the whole journal, so each is tried before it is stored. That takes
// the state without its values: an outline. Any instance can build one from the database, so they are only a cache.
import { createHash } from "node:crypto";
import {
  type Json,
  mapResources,
  parseJsonBytes,
  Replayer,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
} from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { StackRow, UpdateRow } from "../database/tables.js";
import { conflict } from "../refusal.js";
import { linesOf, loadBatches } from "./journal.js";
import { loadSnapshot, openSnapshot } from "./snapshots.js";

const MAX_OUTLINES = 256;

export class Outline {
  /** The number of batches that it has seen. */
  batches = 0;
  readonly #replayer: Replayer<Json>;
  /** The digest of each entry, by its sequence number. */
  readonly #seen = new Map<number, string>();

  constructor(
    readonly snapshot: string,
    base: StoredDeployment,
  ) {
    this.#replayer = new Replayer(mapResources(base, withoutValues), { lenient: true });
  }

  /** False for an entry that the journal has already. */
  note({ sequenceID }: StoredJournalEntry, line: Buffer): boolean {
    const digest = createHash("sha256").update(line).digest("base64");
    const earlier = this.#seen.get(sequenceID);
    if (earlier !== undefined && earlier !== digest)
      throw conflict(`the journal has another entry with the sequence number ${sequenceID}`);
    this.#seen.set(sequenceID, digest);
    return earlier === undefined;
  }

  apply({ state, operation, newSnapshot, ...entry }: StoredJournalEntry): void {
    this.#replayer.apply({
      ...entry,
      ...(state && { state: withoutValues(state) }),
      ...(newSnapshot && { newSnapshot: mapResources(newSnapshot, withoutValues) }),
    });
  }
}

export class Outlines {
  readonly #kept = new Map<string, Outline>();

  /** It stays out of the cache until `keep`, so one that a failed transaction has changed is never used again. */
  async take(queries: Queries, stack: StackRow, update: UpdateRow): Promise<Outline> {
    let outline = this.#kept.get(update.id);
    this.forget(update.id);
    if (outline?.snapshot !== stack.snapshot || outline.batches > update.batches) {
      const { deployment } = await openSnapshot(await loadSnapshot(queries, stack.snapshot), stack);
      outline = new Outline(stack.snapshot, deployment);
    }
    const missed = outline.batches < update.batches ? await loadBatches(queries, update.id, outline.batches) : [];
    for (const batch of missed) {
      for (const line of await linesOf(batch)) {
        const entry = parseJsonBytes(line) as unknown as StoredJournalEntry;
        outline.note(entry, line);
        if (outline.batches >= update.replay_from) outline.apply(entry);
      }
      outline.batches++;
    }
    return outline;
  }

  keep(updateId: string, outline: Outline): void {
    this.#kept.set(updateId, outline);
    const [oldest = ""] = this.#kept.keys();
    if (this.#kept.size > MAX_OUTLINES) this.forget(oldest);
  }

  forget(updateId: string): void {
    this.#kept.delete(updateId);
  }
}

function withoutValues({ inputs, outputs, stackTrace, ...outline }: StoredResource): StoredResource {
  return outline;
}
