// The rules that hold the engine against what the program wants: no wanted object is deleted, and no stale value deployed.
import assert from "node:assert/strict";
import {
  type EventPayload,
  type JsonObject,
  referencedUrns,
  stackOutputs,
  type StoredDeployment,
  type StoredResource,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import { DeployStatus } from "@purlin/protocol/purlin/v1/deployment";
import { type Cloud, type CloudObject, isManaged } from "./cloud.js";
import { keyOf, type Placed } from "./layout.js";
import type { Attempt } from "./world.js";

export interface Ending {
  crashed: boolean;
  /** The program threw, or logged an error and ended early. */
  stopped: boolean;
  events: EventPayload[];
}

/** Inputs that come from a read say which revision of which object it saw. */
export function assertCurrent(cloud: Cloud, urn: string, inputs: JsonObject): void {
  assert(!JSON.stringify(inputs).includes(UNKNOWN_SENTINELS.string), `an unknown value is deployed to ${urn}`);
  const [, address = "", revision] = /@(.*)=(\d+)$/.exec(String(inputs.b)) ?? [];
  assert(!revision || cloud.objects.get(address)?.revision === Number(revision), `a stale value is deployed to ${urn}`);
}

interface Deletion {
  object: CloudObject;
  entry: StoredResource;
  /** It is part of a delete-before-replace, so the program has not declared everything yet. */
  early: boolean;
  resources: readonly StoredResource[];
}

export function assertNotWanted(
  { cloud, state, program, outsideId }: Attempt,
  { object, entry, early, resources }: Deletion,
): void {
  const isCalled = ({ urn, aliases }: Placed, other: StoredResource) => [urn, ...aliases].includes(other.urn);
  const placed = program.find((one) => isCalled(one, entry));
  if (placed?.is.kind === "custom" && outsideId(placed) && !entry.delete && entry.importID)
    assert(!early, `${entry.urn} is deleted while it has the import option`);
  if (early) return;
  // Of several entries that a resource's aliases lead to, it keeps one.
  const matches = resources.filter((other) => placed && !other.delete && isCalled(placed, other));
  const before = (state.resources ?? []).filter((other) => placed && !other.delete && isCalled(placed, other));
  assert(
    entry.delete || !placed || Math.max(matches.length, before.length) > 1,
    `${entry.urn} is deleted, and the program has it`,
  );
  for (const other of resources) {
    const owner = program.find(({ urn }) => urn === other.urn);
    const wants = other.external ? owner?.is.kind === "read" && outsideId(owner) === other.id : isManaged(other);
    assert(
      other === entry || other.delete || !owner || !wants || cloud.objectOf(other) !== object,
      `${entry.urn} is deleted, and its object is that of ${other.urn}`,
    );
  }
}

export function assertEnding(
  { cloud, state, program, operation, selection }: Attempt,
  after: StoredDeployment,
  { crashed, stopped, events, status, undeclared }: Ending & { status: DeployStatus; undeclared: ReadonlySet<Placed> },
): void {
  if (crashed || operation.kind !== "up") return;
  const resources = after.resources ?? [];
  for (const key of Object.keys(stackOutputs(state)))
    assert(
      !program.some((placed) => `r${placed.key}` === key) || key in stackOutputs(after),
      `the output ${key} is wiped`,
    );

  const gone = resources.filter(
    (entry) => entry.type === "sim:index:Thing" && entry.pendingReplacement && !entry.delete,
  );
  const { gone: listed = [] } = events.find(({ summaryEvent }) => summaryEvent)!.summaryEvent!;
  assert.deepEqual(listed.toSorted(), gone.map(({ urn }) => urn).sort(), "the summary lists what is gone");
  const isWhole = selection.targets.length + selection.excludes.length === 0;
  if (isWhole && status === DeployStatus.DEPLOY_STATUS_SUCCEEDED) {
    for (const object of cloud.objects.values()) {
      const isUntracked =
        object.ids === "drawn" && object.alive && !object.isBegun && !object.entry && object.createdAs;
      const intent = after.pending_operations?.find(({ resource }) => resource.inputs?.name === object.id)?.resource;
      const hadProvider = state.resources?.some(({ urn, id }) => `${urn}::${id}` === intent?.provider);
      assert(!(isUntracked && hadProvider), `the object ${object.id}, whose name was drawn, is not adopted`);
    }
  }
  if (stopped || !isWhole || status === DeployStatus.DEPLOY_STATUS_CANCELLED) return;

  // Only a failure among its own inputs may keep a deleted object from being created again.
  const troubled = new Set(
    events.flatMap(({ diagnosticEvent: event }) =>
      event?.urn && /^(error|warning)$/.test(event.severity) ? keyOf(event.urn) : [],
    ),
  );
  // A read that fails makes the program throw, and some errors end the run at once.
  const isFatal = ({ diagnosticEvent: event }: EventPayload) =>
    /^(PROGRAM_FAILED|HOOK_MISSING|STATE_MIGRATION_FAILED)$/.test(event?.code ?? "");
  if (events.some(isFatal)) return;
  for (let size = 0; size < troubled.size;) {
    size = troubled.size;
    const isTroubled = (urn: string) => troubled.has(keyOf(urn));
    for (const entry of state.resources ?? [])
      if ([...referencedUrns(entry)].some(isTroubled)) troubled.add(keyOf(entry.urn));
    for (const { urn, links } of program)
      if (Object.values(links).some((link) => link && isTroubled(link.urn))) troubled.add(keyOf(urn));
  }
  for (const { urn } of gone) {
    const placed = program.find((one) => [one.urn, ...one.aliases].includes(urn));
    const hasOther = resources.some((other) => other.urn === placed?.urn && other.urn !== urn);
    assert(
      !placed || hasOther || undeclared.has(placed) || troubled.has(keyOf(urn)),
      `${urn} is deleted, and not created again`,
    );
  }
}
