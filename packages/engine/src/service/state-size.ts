import {
  EntryKind,
  jsonSize,
  type PendingOperation,
  PurlinError,
  type StoredDeployment,
  type StoredJournalEntry,
} from "@purlin/model";
import { type Environment, positiveNumber } from "@purlin/plugin-kit";

const MIB = 1024 ** 2;
const DEFAULT_LIMIT_MIB = 500;

/**
 * Follows the size of the state through an update, and stops it from growing past a limit. Every command holds the
 * state in memory, so one that grew without end could no longer be destroyed or exported.
 */
export class StateSize {
  readonly #limit: number;
  /** By `Old <index in the base>` or `New <operation>`. */
  readonly #sizes = new Map<string, number>();
  readonly #initialUrns: ReadonlySet<string>;
  readonly #initialTotal: number;
  #total = 0;

  constructor(base: StoredDeployment, env: Environment) {
    const { resources = [], pending_operations: pending = [] } = base;
    this.#limit = positiveNumber(env, "PURLIN_MAX_STATE_MIB", DEFAULT_LIMIT_MIB) * MIB;
    this.#initialUrns = new Set([...resources, ...pending.map(({ resource }) => resource)].map(({ urn }) => urn));
    this.reset(base);
    this.#initialTotal = this.#total;
  }

  /** For when the journal gets a new base. */
  reset({ resources = [] }: StoredDeployment): void {
    this.#sizes.clear();
    this.#total = 0;
    for (const [index, resource] of resources.entries()) this.#set(`Old ${index}`, jsonSize(resource));
  }

  note({ kind, operationID, state, removeOld, removeNew }: StoredJournalEntry): void {
    if (kind === EntryKind.outputs && !state) return;
    const size = state ? jsonSize(state) : 0;
    const sizeInPlace = kind === EntryKind.success ? 0 : size;
    if (typeof removeOld === "number") this.#set(`Old ${removeOld}`, sizeInPlace);
    if (typeof removeNew === "number") this.#set(`New ${removeNew}`, sizeInPlace);
    if (kind === EntryKind.success) this.#set(`New ${operationID}`, size);
  }

  /** Over the limit, no resource is added, and updates stop once they have made the state larger. */
  checkRoom({ type, resource: { urn } }: PendingOperation<unknown>): PurlinError | undefined {
    const adds = type === "creating" && !this.#initialUrns.has(urn);
    const grows = type === "updating" && this.#total > this.#initialTotal * 1.01;
    if (this.#total <= this.#limit || !(adds || grows)) return undefined;
    const [size, limit] = [this.#total, this.#limit].map((bytes) => `${Number((bytes / MIB).toFixed(2))} MiB`);
    return new PurlinError(
      "STATE_TOO_LARGE",
      `${urn} was not ${adds ? "created" : "updated"}: the state has ${size}, and its limit is ${limit}`,
      {
        hint: "Remove resources, or move some to another stack with `purlin state move`. With enough memory, raise PURLIN_MAX_STATE_MIB.",
      },
    );
  }

  #set(key: string, size: number): void {
    this.#total += size - (this.#sizes.get(key) ?? 0);
    this.#sizes.set(key, size);
  }
}
