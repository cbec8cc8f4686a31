// Seeded journals with the shapes that an engine writes: a refresh, then a program's steps, then deletions.
import {
  createUrn,
  EntryKind,
  type JsonObject,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
  type Urn,
} from "@purlin/model";

export interface Journal {
  readonly base: StoredDeployment;
  readonly entries: readonly StoredJournalEntry[];
}

type Fields = Partial<StoredJournalEntry>;

const THING = "test:index:Thing";
const urnOf = (name: string, type = THING): Urn => createUrn({ stack: "s", project: "p", type, name });

export function generateJournal(seed: number): Journal {
  return new Author(seed).write();
}

class Author {
  readonly #entries: StoredJournalEntry[] = [];
  #random: number;
  #count = 0;

  constructor(seed: number) {
    this.#random = seed * 7919 + 1;
  }

  write(): Journal {
    const pending = (["creating", "updating"] as const).filter(() => this.#oneIn(4));
    const base = {
      secrets_providers: { type: "passphrase", state: { salt: "old" } },
      resources: this.#resources(),
      pending_operations: pending.map((type) => ({ type, resource: this.#resource([]) })),
    };
    let resources = base.resources;
    if (this.#oneIn(4))
      this.#add(EntryKind.secretsManager, { secretsProvider: { type: "service", state: { owner: "o" } } });
    if (this.#oneIn(6))
      this.#add(EntryKind.write, { newSnapshot: { ...base, resources: (resources = this.#resources()) } });
    if (this.#oneIn(3)) resources = this.#refresh(resources);
    if (this.#oneIn(8))
      this.#add(EntryKind.extension, {
        extensionRef: "ref",
        extension: { name: "x", version: "1.0.0", value: "AA==" },
      });
    if (this.#oneIn(8))
      this.#add(EntryKind.snippets, { snippets: [{ uuid: "1", name: "n", type: THING, code: "" } as JsonObject] });
    this.#deploy(resources);
    // Half of them end in a crash.
    return {
      base,
      entries: this.#entries.slice(0, this.#oneIn(2) ? this.#below(this.#entries.length + 1) : undefined),
    };
  }

  #refresh(resources: readonly StoredResource[]): StoredResource[] {
    // Parents and providers stay. What becomes of an orphan is one of the known differences.
    const needed = new Set(resources.flatMap(({ parent, provider }) => [parent, provider?.replace(/::[^:]*$/, "")]));
    const left = resources.flatMap((resource, removeOld) => {
      const operationID = this.#add(EntryKind.begin, {});
      const isGone = !needed.has(resource.urn) && this.#oneIn(4);
      const state = { ...resource, outputs: { read: ++this.#count } };
      const kind = !isGone && this.#oneIn(8) ? EntryKind.failure : EntryKind.refreshSuccess;
      this.#add(kind, { operationID, removeOld, isRefresh: true, ...(!isGone && { state }) });
      return isGone ? [] : resource;
    });
    this.#add(EntryKind.rebuiltBaseState, {});
    return left;
  }

  #deploy(olds: readonly StoredResource[]): void {
    const declared: StoredResource[] = [];
    const doomed: [StoredResource, Fields][] = [];
    const parents = new Set(olds.map(({ parent }) => parent));
    // Renaming a parent, and renaming after a refresh, are among the known differences.
    const hasRefreshed = this.#entries.some(({ isRefresh }) => isRefresh);
    const mayRename = ({ urn }: StoredResource): boolean => !hasRefreshed && !parents.has(urn);
    const record = (state: StoredResource, type: "creating" | "updating" | undefined, fields: Fields): void => {
      const removeNew = this.#step(state, type, { ...fields, state });
      const { aliases, ...current } = state;
      if (this.#oneIn(5))
        this.#add(EntryKind.outputs, { removeNew, state: { ...state, outputs: { late: ++this.#count } } });
      const fate = this.#below(10);
      if (fate === 0) {
        this.#step(current, "creating", { state: { ...state, id: `id${++this.#count}` }, deleteNew: removeNew });
        doomed.push([current, { removeNew }]);
      } else if (fate === 1) {
        this.#step(current, "deleting", { pendingReplacementNew: removeNew });
        this.#step(current, "creating", { state, removeNew });
      }
      if (current.type === THING) declared.push(current);
    };
    for (const [index, old] of olds.entries()) {
      if (this.#oneIn(4)) record(this.#resource(declared), "creating", {});
      const next = { ...this.#resource(declared), urn: old.urn, id: old.id ?? "" };
      const choice = old.type === THING ? this.#below(7) : -1;
      if (choice < 0) {
        this.#step(old, undefined, { state: old, removeOld: index });
        declared.push(old);
      } else if (choice === 0) {
        doomed.push([old, { removeOld: index }]);
      } else if (choice === 1) {
        record({ ...next, id: `id${++this.#count}` }, "creating", { deleteOld: index });
        doomed.push([old, { removeOld: index }]);
      } else if (choice === 2) {
        this.#step(old, "deleting", { pendingReplacementOld: index });
        record(next, "creating", { removeOld: index });
      } else if (choice === 3 && mayRename(old)) {
        record({ ...next, urn: urnOf(`renamed${++this.#count}`), aliases: [old.urn] }, undefined, { removeOld: index });
      } else {
        if (this.#oneIn(4))
          this.#add(EntryKind.failure, { operationID: this.#intend(next, "updating"), removeOld: index, state: next });
        record(next, this.#oneIn(2) ? "updating" : undefined, { removeOld: index });
      }
    }
    for (const [resource, fields] of doomed.reverse()) this.#step(resource, "deleting", fields);
  }

  #resources(): StoredResource[] {
    const type = "pulumi:providers:test";
    const resources: StoredResource[] = [{ urn: urnOf("default", type), type, custom: true, id: "p" }];
    for (let count = this.#below(10); count > 0; count--) resources.push(this.#resource(resources));
    return resources;
  }

  #resource(earlier: readonly StoredResource[]): StoredResource {
    const things = earlier.filter(({ type }) => type === THING).map(({ urn }) => urn);
    const some = (): Urn[] => things.filter(() => this.#oneIn(4));
    const [parent] = some();
    const [deletedWith] = this.#oneIn(3) ? some() : [];
    const provider = earlier.find(({ type }) => type !== THING);
    return {
      urn: urnOf(`r${++this.#count}`),
      type: THING,
      custom: true,
      id: `id${this.#count}`,
      inputs: { value: this.#count },
      dependencies: some(),
      propertyDependencies: { value: some() },
      ...(parent && { parent }),
      ...(deletedWith && { deletedWith }),
      ...(provider && { provider: `${provider.urn}::${provider.id}` }),
    };
  }

  #intend(resource: StoredResource, type: "creating" | "updating" | "deleting" | undefined): number {
    return this.#add(EntryKind.begin, type ? { operation: { type, resource } } : {});
  }

  #step(resource: StoredResource, type: "creating" | "updating" | "deleting" | undefined, outcome: Fields): number {
    return this.#add(EntryKind.success, { ...outcome, operationID: this.#intend(resource, type) });
  }

  #add(kind: EntryKind, { operationID = ++this.#count, ...fields }: Fields): number {
    this.#entries.push({ ...fields, version: 1, kind, operationID, sequenceID: this.#entries.length + 1 });
    return operationID;
  }

  #below(limit: number): number {
    this.#random = (this.#random * 48271) % 2147483647;
    return this.#random % limit;
  }

  #oneIn(chances: number): boolean {
    return this.#below(chances) === 0;
  }
}
