import {
  type Deployment,
  EntryKind,
  type JournalEntry,
  type JsonObject,
  type PendingOperation,
  present,
  type PropertyValue,
  Replayer,
  type ResourceState,
  type SecretsProvider,
  type Urn,
} from "@purlin/model";
import { append, Graph } from "./graph.js";
import type { JournalWriter } from "./journal-writer.js";
import { Slot } from "./slot.js";

type EntryFields = Omit<JournalEntry<PropertyValue>, "version" | "kind" | "sequenceID" | "operationID">;

export interface Succession {
  /** The intent that this outcome answers. */
  readonly operation?: number | undefined;
  /** An entry that the new one stands in for. */
  readonly superseding?: Slot | undefined;
  /** An entry whose object still has to be deleted. */
  readonly retiring?: Slot | undefined;
}

/** An entry of a changed base. One that is new has no slot yet. */
export interface BaseEntry {
  readonly slot?: Slot;
  readonly initial: ResourceState;
}

/** The state of a stack during a run. Every change is a journal entry, and is durable after the next `flush`. */
export class Ledger {
  readonly #replayer: Replayer<PropertyValue>;
  /** A dry run has none. */
  readonly #writer: JournalWriter | undefined;
  readonly #snippets: readonly JsonObject[];
  #sequence = 0;
  #operations = 0;
  #base: readonly Slot[] = [];
  #added: Slot[] = [];
  #graph: Graph | undefined;
  readonly #live = new Map<Urn, Slot>();
  readonly #views = new Map<Urn, Slot[]>();
  readonly #successors = new Map<Urn, Slot>();
  readonly #doubts = new Map<string, number>();
  /** Built when it is first needed. */
  #byId: Map<string, Slot[]> | undefined;
  #pendingCreates: readonly PendingOperation<PropertyValue>[] = [];
  readonly #pendingCreateByUrn = new Map<Urn, PendingOperation<PropertyValue>>();

  constructor(base: Deployment<PropertyValue>, writer: JournalWriter | undefined) {
    this.#replayer = new Replayer(base);
    this.#writer = writer;
    this.#snippets = base.snippets ?? [];
    this.#index(base);
  }

  get base(): readonly Slot[] {
    return this.#base;
  }

  get added(): readonly Slot[] {
    return this.#added;
  }

  get snippets(): readonly JsonObject[] {
    return this.#snippets;
  }

  get graph(): Graph {
    return (this.#graph ??= new Graph(this.#base));
  }

  /** The entry that the base state has for a URN, leaving aside those that had been replaced. */
  live(urn: Urn): Slot | undefined {
    return this.#live.get(urn);
  }

  /** The entry that a resource with this URN and these aliases lays claim to. */
  liveOf(names: readonly Urn[]): Slot | undefined {
    return names.map((name) => this.live(name)).find((slot) => slot && !slot.state.viewOf);
  }

  /** The creates that earlier runs have left in doubt. */
  get pendingCreates(): readonly PendingOperation<PropertyValue>[] {
    return this.#pendingCreates;
  }

  pendingCreateOf(urn: Urn): PendingOperation<PropertyValue> | undefined {
    return this.#pendingCreateByUrn.get(urn);
  }

  /** The entries that a URN has now, the replaced ones included. */
  entriesOf(urn: Urn): Slot[] {
    const successor = this.successorOf(urn);
    return [...this.graph.entriesOf(urn), ...(successor ? [successor] : [])].filter(({ removed }) => !removed);
  }

  /** The entries that have the type and the ID of `state` now. */
  entriesWithId(state: ResourceState): Slot[] {
    if (!this.#byId) {
      this.#byId = new Map();
      for (const slot of [...this.#base, ...this.#added]) this.#indexId(slot);
    }
    const slots = new Set(this.#byId.get(idKey(state)));
    return [...slots].filter((slot) => !slot.removed && slot.state.id === state.id);
  }

  viewsOf(owner: Urn): readonly Slot[] {
    return this.#views.get(owner) ?? [];
  }

  /** The entry that this run has recorded for a URN, whether new or former. */
  successorOf(urn: Urn): Slot | undefined {
    return this.#successors.get(urn);
  }

  /** Records an intent, and gives the number that its outcome must carry. */
  begin(operation: PendingOperation<PropertyValue>): number {
    return this.#record(EntryKind.begin, { operation });
  }

  abandon(operation: number): void {
    this.#record(EntryKind.failure, {}, operation);
  }

  add(state: ResourceState, { operation, superseding, retiring }: Succession = {}): Slot {
    const formerUrn = (superseding ?? retiring)?.state.urn ?? state.urn;
    const fields = {
      state: formerUrn === state.urn ? state : { ...state, aliases: [formerUrn] },
      ...pointAt("remove", superseding),
      ...pointAt("delete", retiring),
    };
    const slot = new Slot(state, "New", this.#record(EntryKind.success, fields, operation));
    if (superseding) superseding.removed = true;
    if (retiring) retiring.state = { ...retiring.state, delete: true };
    if (!state.delete) this.#successors.set(formerUrn, slot).set(state.urn, slot);
    this.#added.push(slot);
    this.#indexId(slot);
    return slot;
  }

  edit(slot: Slot, state: ResourceState, kind: "outputs" | "refreshSuccess" = "outputs"): void {
    this.#record(EntryKind[kind], { state, ...pointAt("remove", slot) });
    if (kind === "refreshSuccess") this.#settleDoubt(slot);
    const hasNewId = slot.state.id !== state.id;
    slot.state = state;
    if (hasNewId) this.#indexId(slot);
  }

  remove(slot: Slot, operation?: number): void {
    this.#record(EntryKind.success, pointAt("remove", slot), operation);
    this.#settleDoubt(slot);
    slot.removed = true;
  }

  /** The object is gone, but others still refer to the entry. */
  markDeleted(slot: Slot, operation?: number): void {
    this.#record(EntryKind.success, pointAt("pendingReplacement", slot), operation);
    slot.state = { ...slot.state, pendingReplacement: true };
  }

  /** Removes an entry whose object a refresh found gone, and with it every reference to it. */
  vanish(slot: Slot): void {
    this.#record(EntryKind.refreshSuccess, pointAt("remove", slot));
    this.#settleDoubt(slot);
    slot.removed = true;
  }

  /** Writes the state again under another key, in one entry, so that it is never under two. */
  changeKey(secretsProvider: SecretsProvider): void {
    const base = { ...this.snapshot(), secrets_providers: secretsProvider };
    this.#record(EntryKind.write, { newSnapshot: base });
    this.#index(base);
  }

  /** Keeps only these of `pendingCreates`, and changes the resources, in one entry. Earlier slots must not be used again. */
  rewrite(
    kept: readonly PendingOperation<PropertyValue>[],
    change: (resources: readonly ResourceState[]) => readonly ResourceState[] = (resources) => resources,
  ): void {
    const dropped = new Set(this.#pendingCreates);
    for (const create of kept) dropped.delete(create);
    const { resources = [], pending_operations: all = [], ...header } = this.snapshot();
    const pending = all.filter((operation) => !dropped.has(operation));
    const base = { ...header, resources: change(resources), ...present({ pending_operations: pending }) };
    // Pulumi's replay takes a new snapshot only where no entry refers to the old one.
    this.#record(EntryKind.rebuiltBaseState, {});
    this.#record(EntryKind.write, { newSnapshot: base });
    this.#index(base);
  }

  /**
   * Makes `base` the base in the middle of a run. The slots that it leaves out are removed, and all others stay valid.
   * Nothing is flushed in between, so the journal takes all of it in one write.
   */
  migrate(base: readonly BaseEntry[], edits: ReadonlyMap<Slot, ResourceState>): void {
    const kept = new Set(base.map(({ slot }) => slot));
    for (const slot of this.#base.filter((one) => !kept.has(one))) {
      this.remove(slot);
      this.#live.delete(slot.state.urn);
    }
    this.#base = base.map(({ slot, initial }, number) => {
      if (slot) return Object.assign(slot, { initial, number });
      const address = { age: "New", number: this.#record(EntryKind.success, { state: initial }) } as const;
      const added = new Slot(initial, "Old", number, address);
      this.#live.set(initial.urn, added);
      this.#indexId(added);
      return added;
    });
    for (const [slot, state] of edits) this.edit(slot, state);
    this.#graph = undefined;
  }

  /** Whether an update or a delete of its object was cut off, and nothing has read the object since. */
  isInDoubt({ state }: Slot): boolean {
    return this.#doubts.has(objectKey(state));
  }

  addExtension(extensionRef: string, extension: JsonObject): void {
    this.#record(EntryKind.extension, { extensionRef, extension });
  }

  /** Makes the state so far the base. Earlier slots must not be used again. */
  rebase(): void {
    const base = this.snapshot();
    this.#record(EntryKind.rebuiltBaseState, {});
    this.#index(base);
  }

  snapshot(): Deployment<PropertyValue> {
    return this.#replayer.deployment();
  }

  async flush(): Promise<void> {
    await this.#writer?.flush();
  }

  #record(kind: EntryKind, fields: EntryFields, operationID: number = ++this.#operations): number {
    const entry = { version: 1, kind, sequenceID: ++this.#sequence, operationID, ...fields } as const;
    this.#replayer.apply(entry);
    this.#writer?.add(entry);
    return operationID;
  }

  /** An update or a delete that was cut off stays on record until the truth about its object is known. */
  #settleDoubt({ state }: Slot): void {
    const key = objectKey(state);
    const operation = this.#doubts.get(key);
    if (operation !== undefined) this.abandon(operation);
    this.#doubts.delete(key);
  }

  #indexId(slot: Slot): void {
    if (this.#byId && slot.state.id) append(this.#byId, idKey(slot.state), slot);
  }

  #index({ resources = [], pending_operations: pending = [] }: Deployment<PropertyValue>): void {
    const objects = new Set(pending.length > 0 ? resources.map(objectKey) : []);
    this.#doubts.clear();
    for (const operation of pending) {
      const { resource, type } = operation;
      const key = [resource.urn, ...(resource.aliases ?? [])]
        .map((urn) => objectKey({ ...resource, urn }))
        .find((one) => objects.has(one));
      if (type !== "creating" && key && !this.#doubts.has(key)) this.#doubts.set(key, this.begin(operation));
    }
    this.#base = resources.map((state, index) => new Slot(state, "Old", index));
    this.#added = [];
    this.#graph = undefined;
    this.#byId = undefined;
    this.#pendingCreates = pending.filter(({ type }) => type === "creating");
    for (const map of [this.#live, this.#views, this.#successors, this.#pendingCreateByUrn]) map.clear();
    for (const create of this.#pendingCreates.toReversed()) this.#pendingCreateByUrn.set(create.resource.urn, create);
    for (const slot of this.#base) {
      if (!slot.state.delete) this.#live.set(slot.state.urn, slot);
      if (slot.state.viewOf) append(this.#views, slot.state.viewOf, slot);
    }
  }
}

export function idKey({ type, id = "" }: ResourceState): string {
  return `${type}::${id}`;
}

function objectKey({ urn, id = "" }: ResourceState): string {
  return `${urn}::${id}`;
}

function pointAt(field: "remove" | "delete" | "pendingReplacement", slot: Slot | undefined): EntryFields {
  return slot ? { [`${field}${slot.address.age}`]: slot.address.number } : {};
}
