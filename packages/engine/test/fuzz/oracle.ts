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
} from "@purlin/model";
import { type DeployResult, DeployStatus } from "@purlin/protocol/purlin/v1/deployment";
import { type CloudObject, isManaged } from "./cloud.js";
import { ROOT } from "./layout.js";
import type { Mutation } from "./provider.js";
import type { Attempt } from "./world.js";

export interface Selection {
  targets: string[];
  excludes: string[];
  replaces: string[];
}

/** What the engine may refuse with. Anything else is a fault of its own. */
const EXPECTED_ERRORS =
  /^(TARGET_|RESOURCE_(PROTECTED|NOT_FOUND)|PROVIDER_(ERROR|UNREACHABLE)|PROGRAM_FAILED|IMPORT_(WOULD_REPLACE|NOT_FOUND)|HOOK_MISSING|REPLACEMENT_BLOCKED)/;

export class Oracle {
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

  beforeMutation({ kind, urn, object }: Mutation): void {
    const { dryRun, operation } = this.given;
    const { resources = [], pending_operations: pending = [] } = this.#durable;
    assert(!dryRun && operation.kind !== "refresh", "a preview or a refresh changes nothing");
    assert(
      pending.some(({ type, resource }) => type === kind && resource.urn === urn),
      `the intent of ${kind} ${urn} is durable first`,
    );
    assert(this.#mayTouch.has(urn), `${kind} ${urn}, which is not targeted`);
    if (kind !== "deleting" || !object) return;
    const entry = resources.find(
      (resource) =>
        resource.id === object.id &&
        isManaged(resource) &&
        (resource.delete || !resources.some((twin) => twin.id === object.id && twin.delete)),
    );
    assert(entry && !entry.retainOnDelete, `${urn} is not the stack's to delete`);
    assert(!object.deletionRecorded, `${urn} is deleted a second time`);
    const early = operation.kind === "up" && !this.#programFinished;
    const isOnly = this.#start.filter((other) => other.urn === urn).length === 1;
    for (const other of early && !entry.delete ? resources : []) {
      const restsOnIt =
        other.propertyDependencies?.a?.includes(entry.urn) && !other.ignoreChanges && !other.deletedWith;
      assert(!(restsOnIt && isOnly && isManaged(other) && !other.delete), `${urn} is deleted from under ${other.urn}`);
    }
    const started = this.#start.find(({ id }) => id === object.id);
    for (const before of this.#deletions) {
      const isStillUsed = !before.early && before.object.alive && isOnly && referencedUrns(before.entry).has(entry.urn);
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
    const { program, operation } = this.given;
    for (const object of objects) {
      object.endedUnseen ||= unseen;
      const entry = this.#start.find(
        (resource) => resource.id === object.id && isManaged(resource) && !resource.delete,
      );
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

  recorded({ kind, state }: StoredJournalEntry, now: StoredDeployment): void {
    const { objects } = this.given.cloud;
    this.#durable = now;
    const object = state?.type === "sim:index:Thing" ? objects.get(state.id ?? "") : undefined;
    if (
      state &&
      object &&
      !(state.external && now.resources?.some((other) => other.id === object.id && isManaged(other)))
    ) {
      // An object does not move into another by being recorded again, only by being given another owner.
      const hasMoved = object.entry?.deletedWith !== state.deletedWith || !object.container;
      object.entry = state;
      const owner = now.resources?.find(({ urn, delete: replaced }) => urn === state.deletedWith && !replaced);
      if (kind === EntryKind.success && hasMoved)
        object.container = owner && isManaged(owner) ? objects.get(owner.id!) : undefined;
    }
    this.#assertNothingLost(now);
  }

  finish(after: StoredDeployment, { status, error }: DeployResult, crashed: boolean): void {
    const { cloud, operation, selection, program, dryRun } = this.given;
    assert(!error || crashed || EXPECTED_ERRORS.test(error.code), `${error?.code}: ${error?.message}`);
    this.#assertNothingLost(after);
    const resources = after.resources ?? [];
    for (const { object } of this.#deletions) {
      object.deletionRecorded = !object.alive && !crashed && !object.endedUnseen;
    }
    if (crashed) for (const object of cloud.objects.values()) object.endedUnseen ||= !object.alive;
    for (const entry of this.#start) {
      if (this.#mayTouch.has(entry.urn) || isProviderType(entry.type) || entry.type === STACK_TYPE || entry.viewOf)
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
    assert.deepEqual(
      urns.sort(),
      program.map(({ urn }) => urn).sort(),
      "the state has exactly what the program declares",
    );
    for (const entry of resources.filter(({ type, external }) => type === "sim:index:Thing" && !external)) {
      const object = cloud.objects.get(entry.id!)!;
      assert(
        !entry.pendingReplacement && (object.alive || (object.endedUnseen && !operation.refresh)),
        `${entry.urn} has no object`,
      );
    }
  }

  #assertNothingLost({ resources = [], pending_operations: pending = [] }: StoredDeployment): void {
    const isHeld = ({ id }: CloudObject) => resources.some((resource) => resource.id === id && isManaged(resource));
    // `deletedWith` gives an object up when its owner, or an owner of that, is retained or is no object at all.
    const awaitsDeletion = (owner: CloudObject | undefined): boolean =>
      owner !== undefined &&
      owner.alive &&
      isHeld(owner) &&
      !owner.entry?.retainOnDelete &&
      (!owner.entry?.deletedWith || awaitsDeletion(owner.container));
    for (const object of this.given.cloud.objects.values()) {
      const { alive, entry, createdAs } = object;
      if (!alive || isHeld(object) || (!entry && !createdAs)) continue;
      const inDoubt = !entry && pending.some(({ type, resource }) => type === "creating" && resource.urn === createdAs);
      const givenUp =
        entry && (entry.external || entry.retainOnDelete || (entry.deletedWith && !awaitsDeletion(object.container)));
      assert(inDoubt || givenUp, `the object ${object.id} of ${entry?.urn ?? createdAs} is lost`);
      if (givenUp) Object.assign(object, { entry: undefined, createdAs: undefined, container: undefined });
    }
  }

  /** A resource counts under each of its names, and dependents by their old and their new references. */
  #scope(): { has(urn: string): boolean } {
    const { program, selection, operation } = this.given;
    const keyOf = (urn: string) => /::r(\d)x?$/.exec(urn)?.[1] ?? urn;
    const picked = new Set(selection.targets.map(keyOf));
    const isPicked = (urn: string) => picked.has(keyOf(urn));
    for (let size = 0; operation.dependents && size < picked.size;) {
      size = picked.size;
      for (const entry of this.#start) if ([...referencedUrns(entry)].some(isPicked)) picked.add(keyOf(entry.urn));
      for (const { urn, links } of program) {
        const usesDefault = !links.provider && [...picked].some((other) => /::default_/.test(other));
        if (usesDefault || isPicked(ROOT) || Object.values(links).some((link) => link && isPicked(link.urn)))
          picked.add(keyOf(urn));
      }
    }
    return { has: (urn) => (picked.size === 0 || isPicked(urn)) && !selection.excludes.includes(urn) };
  }
}
