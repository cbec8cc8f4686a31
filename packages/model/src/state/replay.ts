import { PurlinError } from "../error.js";
import type { Urn } from "../urn.js";
import type { Deployment, PendingOperation } from "./deployment.js";
import { EntryKind, type JournalEntry } from "./journal.js";
import { orderResources } from "./order.js";
import { pruneReferences, renameResources } from "./references.js";
import type { Resource } from "./resource.js";

/** The state that a journal leads to. It does not touch the manifest, and does not verify the result. */
export function replay<Value>(base: Deployment<Value>, entries: Iterable<JournalEntry<Value>>): Deployment<Value> {
  const replayer = new Replayer(base);
  for (const entry of entries) replayer.apply(entry);
  return replayer.deployment();
}

/** `replay`, one entry at a time. Applying an entry takes constant time. */
export class Replayer<Value> {
  #header!: Deployment<Value>;
  /** By index in the base. */
  readonly #old = new Map<number, Resource<Value>>();
  /** By operation, in the order of their outcomes. */
  readonly #new = new Map<number, Resource<Value>>();
  readonly #pending = new Map<number, PendingOperation<Value>>();
  readonly #renames = new Map<Urn, Urn>();
  /** The parents of the resources that a refresh found gone. */
  readonly #vanished = new Map<Urn, Urn | undefined>();
  /** What has been removed, as `Old 3` or `New 7`. It is kept only when lenient. */
  readonly #removed: Set<string> | undefined;

  /** Pulumi's replay passes over a change to a resource that an earlier entry has removed. `lenient` does so too. */
  constructor(base: Deployment<Value>, { lenient = false }: { lenient?: boolean } = {}) {
    this.#removed = lenient ? new Set() : undefined;
    this.#rebase(base);
  }

  apply(entry: JournalEntry<Value>): void {
    const { kind, operationID, state } = entry;
    switch (kind) {
      case EntryKind.begin:
        if (entry.operation) this.#pending.set(operationID, entry.operation);
        return;
      case EntryKind.failure:
        this.#pending.delete(operationID);
        return;
      case EntryKind.success:
        this.#pending.delete(operationID);
        this.#edit(entry, "delete", (resource) => ({ ...resource, delete: true }));
        this.#edit(entry, "pendingReplacement", (resource) => ({ ...resource, pendingReplacement: true }));
        this.#edit(entry, "remove", (resource) => (entry.isRefresh && !state ? this.#vanish(resource) : undefined));
        if (state) this.#new.set(operationID, this.#noteRenames(state));
        return;
      case EntryKind.refreshSuccess:
        this.#pending.delete(operationID);
        this.#edit(entry, "remove", (resource) => (state ? this.#noteRenames(state) : this.#vanish(resource)));
        return;
      case EntryKind.outputs:
        if (state) this.#edit(entry, "remove", () => this.#noteRenames(state));
        return;
      case EntryKind.write:
        return this.#rebase(entry.newSnapshot ?? {});
      case EntryKind.rebuiltBaseState:
        return this.#rebase(this.deployment());
      default:
        this.#header = editHeader(this.#header, entry);
    }
  }

  deployment(): Deployment<Value> {
    const { pending_operations: inherited = [], ...header } = this.#header;
    const rename = (urn: Urn): Urn => this.#renames.get(urn) ?? urn;
    let resources = renameResources([...this.#new.values(), ...this.#old.values()], this.#renames);
    if (this.#vanished.size > 0) {
      const parents = [...this.#vanished].map(([urn, parent]) => [rename(urn), parent && rename(parent)] as const);
      resources = pruneReferences(resources, new Map(parents));
    }
    // A create in doubt may have left an object that nothing else records, so only the user can dismiss it.
    const pending = [...this.#pending.values(), ...inherited.filter((operation) => operation.type === "creating")];
    return {
      ...header,
      resources: orderResources(resources),
      ...(pending.length > 0 && { pending_operations: pending }),
    };
  }

  #rebase(base: Deployment<Value>): void {
    const { resources, ...header } = base;
    this.#header = header;
    for (const map of [this.#old, this.#new, this.#pending, this.#renames, this.#vanished]) map.clear();
    this.#removed?.clear();
    for (const [index, resource] of (resources ?? []).entries()) this.#old.set(index, withoutAliases(resource));
  }

  /** Changes the resource that a pair of fields points at, or removes it when `change` gives nothing. */
  #edit(
    entry: JournalEntry<Value>,
    field: "remove" | "delete" | "pendingReplacement",
    change: (resource: Resource<Value>) => Resource<Value> | undefined,
  ): void {
    for (const age of ["Old", "New"] as const) {
      const key = entry[`${field}${age}`];
      if (key === undefined || key === null || this.#removed?.has(`${age} ${key}`)) continue;
      const resources = age === "Old" ? this.#old : this.#new;
      const resource = resources.get(key);
      if (!resource) throw invalidEntry(entry, "refers to a resource that is not in the state");
      const changed = change(resource);
      if (changed) resources.set(key, changed);
      else if (resources.delete(key)) this.#removed?.add(`${age} ${key}`);
    }
  }

  #vanish(resource: Resource<Value>): undefined {
    this.#vanished.set(resource.urn, resource.parent);
  }

  #noteRenames(state: Resource<Value>): Resource<Value> {
    for (const alias of state.aliases ?? []) if (alias !== state.urn) this.#renames.set(alias, state.urn);
    return withoutAliases(state);
  }
}

function editHeader<Value>(header: Deployment<Value>, entry: JournalEntry<Value>): Deployment<Value> {
  const { kind, secretsProvider, extensionRef, extension, snippets = [] } = entry;
  if (kind === EntryKind.snippets) return { ...header, snippets };
  if (kind === EntryKind.secretsManager && secretsProvider) return { ...header, secrets_providers: secretsProvider };
  if (kind === EntryKind.extension && extensionRef && extension) {
    return { ...header, extensions: { ...header.extensions, [extensionRef]: extension } };
  }
  throw invalidEntry(entry, `is of the unknown or incomplete kind ${kind}`);
}

function withoutAliases<Value>(resource: Resource<Value>): Resource<Value> {
  const { aliases, ...rest } = resource;
  return aliases ? rest : resource;
}

function invalidEntry(entry: JournalEntry<unknown>, problem: string): PurlinError {
  return new PurlinError("JOURNAL_INVALID", `journal entry ${entry.sequenceID} ${problem}`, {
    hint: "`purlin stack export` gives the state up to the entry before it.",
  });
}
