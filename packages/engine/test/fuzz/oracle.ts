// The rules that every operation has to keep, judged from outside the engine.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import {
  EntryKind,
  isProviderType,
  referencedUrns,
  STACK_TYPE,
  type StoredDeployment,
  type StoredJournalEntry,
  type StoredResource,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import { type DeployResult, DeployStatus } from "@purlin/protocol/purlin/v1/deployment";
import { type CloudObject, isManaged } from "./cloud.js";
import { keyOf, type Placed, ROOT } from "./layout.js";
import { MARK } from "./migration.js";
import type { Mutation } from "./provider.js";
import { assertCurrent, assertEnding, assertNotWanted, type Ending } from "./wanted.js";
import type { Attempt } from "./world.js";

export interface Selection {
  targets: string[];
  excludes: string[];
  replaces: string[];
}

/** What the engine may refuse with. Anything else is a fault of its own. */
const EXPECTED_ERRORS =
  /^(TARGET_|STATE_MIGRATION_FAILED|RESOURCE_(PROTECTED|NOT_FOUND|AWAITING)|PROVIDER_(ERROR|UNREACHABLE)|PROGRAM_(FAILED|INCOMPLETE)|IMPORT_(WOULD_REPLACE|NOT_FOUND)|HOOK_MISSING|REPLACEMENT_BLOCKED)/;

export class Oracle {
  /** Resources that the program wants, and could not declare in this run. */
  readonly undeclared = new Set<Placed>();
  #durable: StoredDeployment;
  #programFinished = false;
  readonly #start: StoredResource[];
  readonly #mayTouch: { has(urn: string): boolean };
  readonly #deletions: { entry: StoredResource; early: boolean; object: CloudObject }[] = [];

  constructor(readonly given: Attempt) {
    this.#durable = given.state;
    this.#start = [...(given.state.resources ?? [])];
    this.#mayTouch = this.#scope();
  }

  programFinished(): void {
    this.#programFinished = true;
  }

  beforeMutation({ kind, urn, object, inputs }: Mutation): void {
    const { cloud, dryRun, operation } = this.given;
    const { resources = [], pending_operations: pending = [] } = this.#durable;
    assert(!dryRun && operation.kind !== "refresh", "a preview or a refresh changes nothing");
    assert(
      pending.some(({ type, resource }) => type === kind && resource.urn === urn),
      `the intent of ${kind} ${urn} is durable first`,
    );
    assert(this.#mayTouch.has(urn), `${kind} ${urn}, which is not targeted`);
    if (inputs) assertCurrent(cloud, urn, inputs);
    if (kind !== "deleting" || !object) return;
    const holders = resources.filter((resource) => cloud.objectOf(resource) === object && isManaged(resource));
    const own = holders.filter((resource) => resource.urn === urn);
    const entry = own.find((resource) => resource.delete) ?? own[0] ?? holders.find((resource) => resource.delete);
    assert(
      entry && own.concat(entry).some(({ retainOnDelete }) => !retainOnDelete),
      `${urn} is not the stack's to delete`,
    );
    // Each of several entries for one name deletes it.
    assert(!object.deletionRecorded || object.ids === "named", `${urn} is deleted a second time`);
    const early = operation.kind === "up" && !this.#programFinished;
    if (operation.kind === "up" && object.alive) assertNotWanted(this.given, { object, entry, early, resources });
    const isOnly = this.#start.filter((other) => other.urn === urn).length === 1;
    for (const other of early && !entry.delete ? resources : []) {
      const restsOnIt =
        other.propertyDependencies?.a?.includes(entry.urn) && !other.ignoreChanges && !other.deletedWith;
      assert(!(restsOnIt && isOnly && isManaged(other) && !other.delete), `${urn} is deleted from under ${other.urn}`);
    }
    const started =
      this.#start.find((other) => cloud.objectOf(other) === object && other.urn === urn) ??
      (holders.length === 1
        ? this.#start.find((other) => cloud.objectOf(other) === object && isManaged(other))
        : undefined);
    for (const before of this.#deletions) {
      const isStillUsed =
        started && !before.early && before.object.alive && isOnly && referencedUrns(before.entry).has(entry.urn);
      assert(!isStillUsed, `${urn} is deleted although ${before.entry.urn}, which needs it, is not gone`);
      const isNeeded =
        started &&
        referencedUrns(started).has(before.entry.urn) &&
        this.#start.filter((other) => other.urn === before.entry.urn).length === 1;
      assert(before.early || !isNeeded, `${urn} is deleted after ${before.entry.urn}, which it needs`);
    }
    if (started) this.#deletions.push({ entry: started, early, object });
  }

  /** Objects have been deleted: the first by a call, and the others along with it. */
  ended(objects: CloudObject[], unseen: boolean): void {
    const { cloud, program, operation } = this.given;
    for (const object of objects) {
      object.endedUnseen ||= unseen;
      const isOwner = (resource: StoredResource) => cloud.objectOf(resource) === object && isManaged(resource);
      const entry = this.#start.find((resource) => isOwner(resource) && !resource.delete);
      if (!entry) continue;
      const runsProgram = operation.kind === "up" || operation.runProgram;
      const released =
        runsProgram &&
        program.some(
          ({ urn, aliases, is }) => (!is.protect || is.kind === "read") && [urn, ...aliases].includes(entry.urn),
        );
      assert(!entry.protect || released, `the protected ${entry.urn} is deleted`);
      assert(this.#mayTouch.has(entry.urn), `the untargeted ${entry.urn} is deleted`);
    }
  }

  /** Outcomes that the store did not take have been added to the state. */
  recovered(now: StoredDeployment): void {
    const before = new Set(this.#durable.resources?.map((entry) => JSON.stringify(entry)));
    for (const state of now.resources ?? []) {
      if (!state.delete && !before.has(JSON.stringify(state))) this.#note(state, now, true);
    }
    this.#durable = now;
  }

  recorded(change: readonly StoredJournalEntry[], now: StoredDeployment): void {
    for (const entry of change) this.#noteEntry(entry, now);
    this.#assertNothingLost(now);
  }

  #noteEntry({ kind, state }: StoredJournalEntry, now: StoredDeployment): void {
    const { cloud } = this.given;
    this.#durable = now;
    assert(
      !state || !JSON.stringify(state).includes(UNKNOWN_SENTINELS.string),
      `an unknown value of ${state?.urn} is stored`,
    );
    // An adopted object arrives in a whole new snapshot.
    for (const adopted of kind === EntryKind.write ? (now.resources ?? []) : []) {
      const found = cloud.objectOf(adopted);
      if (found && !found.entry && found.createdAs) found.entry = adopted;
    }
    if (state) this.#note(state, now, kind === EntryKind.success);
  }

  #note(state: StoredResource, { resources = [] }: StoredDeployment, isOutcome: boolean): void {
    const { cloud } = this.given;
    const object = cloud.objectOf(state);
    if (!object || (state.external && resources.some((other) => cloud.objectOf(other) === object && isManaged(other))))
      return;
    // An object does not move into another by being recorded again, only by being given another owner.
    const hasMoved = object.entry?.deletedWith !== state.deletedWith || !object.container;
    object.entry = state;
    const owner = resources.find(({ urn, delete: replaced }) => urn === state.deletedWith && !replaced);
    // Nor does a migration move it, since that calls no provider.
    if (isOutcome && hasMoved && state.sourcePosition !== MARK)
      object.container = owner && isManaged(owner) ? cloud.objectOf(owner) : undefined;
  }

  finish(after: StoredDeployment, { status, error }: DeployResult, ending: Ending): void {
    const { crashed } = ending;
    const { cloud, operation, selection, program, dryRun } = this.given;
    assert(!error || crashed || EXPECTED_ERRORS.test(error.code), `${error?.code}: ${error?.message}`);
    this.#assertNothingLost(after);
    const resources = after.resources ?? [];
    for (const { object } of this.#deletions) {
      object.deletionRecorded = !object.alive && !crashed && !object.endedUnseen;
    }
    if (crashed) for (const object of cloud.objects.values()) object.endedUnseen ||= !object.alive;
    if (!dryRun) assertEnding(this.given, after, { ...ending, status, undeclared: this.undeclared });
    for (const entry of this.#start) {
      // What is only read learns its new values in every mode.
      if (
        entry.external ||
        this.#mayTouch.has(entry.urn) ||
        isProviderType(entry.type) ||
        entry.type === STACK_TYPE ||
        entry.viewOf
      )
        continue;
      // Replaced entries of a component have no ID to tell them apart.
      const candidates = resources.filter(
        ({ urn, id, delete: replaced }) => urn === entry.urn && id === entry.id && replaced === entry.delete,
      );
      const essence = (resource?: StoredResource) => [
        resource?.inputs,
        resource?.outputs ?? {},
        resource?.protect,
        resource?.taint,
        resource?.pendingReplacement,
      ];
      assert(
        candidates.some((same) => isDeepStrictEqual(essence(same), essence(entry))),
        `the untargeted ${entry.urn} is changed`,
      );
    }

    if (
      dryRun ||
      ending.stopped ||
      status !== DeployStatus.DEPLOY_STATUS_SUCCEEDED ||
      selection.targets.length + selection.excludes.length > 0
    )
      return;
    if (operation.kind === "destroy" && !operation.excludeProtected)
      assert.deepEqual(resources, [], "a destroy leaves nothing");
    if (operation.kind !== "up") return;
    const urns = resources
      .filter(({ urn, viewOf }) => !viewOf && urn !== ROOT && !/::default_/.test(urn))
      .map(({ urn }) => urn);
    // The provider of a create that had to wait stays, with what it refers to.
    const keepsProvider = this.given.state.pending_operations?.some(({ purlin }) => purlin?.awaited);
    assert.deepEqual(
      urns.filter((urn) => !keepsProvider || program.some((placed) => placed.urn === urn)).sort(),
      program.map(({ urn }) => urn).sort(),
      "the state has exactly what the program declares",
    );
    for (const entry of resources.filter(({ type, external }) => type === "sim:index:Thing" && !external)) {
      const object = cloud.objectOf(entry)!;
      const { links } = program.find(({ urn }) => urn === entry.urn) ?? {};
      if (!links) continue;
      assert.deepEqual(
        entry.propertyDependencies?.a ?? [],
        links.aFrom ? [links.aFrom.urn] : [],
        "dependencies are recorded",
      );
      assert(
        !entry.pendingReplacement && (object.alive || (object.endedUnseen && !operation.refresh)),
        `${entry.urn} has no object`,
      );
    }
  }

  #assertNothingLost({ resources = [], pending_operations: pending = [] }: StoredDeployment): void {
    const { cloud } = this.given;
    const [holders, readers] = [new Map<unknown, StoredResource>(), new Set<unknown>()];
    for (const resource of resources) {
      const object = cloud.objectOf(resource);
      // Of several entries, the one that would leave the object counts.
      if (isManaged(resource) && !holders.get(object)?.retainOnDelete) holders.set(object, resource);
      if (resource.external) readers.add(object);
    }
    const isHeld = (object: CloudObject) => holders.has(object);
    // `deletedWith` gives an object up when its owner, or an owner of that, is retained or is no object at all.
    const awaitsDeletion = (owner: CloudObject | undefined): boolean =>
      owner !== undefined &&
      owner.alive &&
      isHeld(owner) &&
      !owner.entry?.retainOnDelete &&
      (!owner.entry?.deletedWith || awaitsDeletion(owner.container));
    for (const object of this.given.cloud.objects.values()) {
      if (object.ids === "named" && isHeld(object)) object.entry = holders.get(object);
      const { alive, entry, createdAs } = object;
      if (!alive || isHeld(object) || (!entry && !createdAs)) continue;
      const inDoubt =
        (!entry || object.ids === "named") &&
        pending.some(({ type, resource }) => type === "creating" && resource.urn === createdAs);
      const givenUp =
        entry &&
        (entry.external ||
          readers.has(object) ||
          entry.retainOnDelete ||
          (entry.deletedWith && !awaitsDeletion(object.container)));
      assert(inDoubt || givenUp, `the object ${object.id} of ${entry?.urn ?? createdAs} is lost`);
      if (givenUp) Object.assign(object, { entry: undefined, createdAs: undefined, container: undefined });
    }
  }

  /** A resource counts under each of its names, and dependents by their old and their new references. */
  #scope(): { has(urn: string): boolean } {
    const { state, program, selection, operation } = this.given;
    // The object of a create that was cut off may be adopted.
    const entries = [...this.#start, ...(state.pending_operations ?? []).map(({ resource }) => resource)];
    const picked = new Set(selection.targets.map(keyOf));
    const isPicked = (urn: string) => picked.has(keyOf(urn));
    for (let size = 0; operation.dependents && size < picked.size;) {
      size = picked.size;
      for (const entry of entries) if ([...referencedUrns(entry)].some(isPicked)) picked.add(keyOf(entry.urn));
      for (const { urn, links } of program) {
        const usesDefault = !links.provider && [...picked].some((other) => /::default_/.test(other));
        if (usesDefault || isPicked(ROOT) || Object.values(links).some((link) => link && isPicked(link.urn)))
          picked.add(keyOf(urn));
      }
    }
    return { has: (urn) => (picked.size === 0 || isPicked(urn)) && !selection.excludes.includes(urn) };
  }
}
