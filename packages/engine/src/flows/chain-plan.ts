import {
  getOwn,
  isProviderType,
  mapValues,
  type ResourceState,
  type StepReason,
  Unknown,
  type Urn,
} from "@purlin/model";
import { applyReplaceOnChanges, replacingPaths, settleDiff } from "../decide/diff.js";
import type { Slot } from "../ledger/slot.js";
import { referenceTo } from "../providers/registry.js";
import type { Run } from "../run/run.js";

/** The entries that have to be deleted before another can be, each with its reason. */
export type Chain = Map<Slot, StepReason>;

export interface ChainPlan {
  readonly chain: Chain;
  /** Everything that the plan rests on, as it was then. */
  readonly examined: ReadonlyMap<Slot, ResourceState>;
}

/** Finds the dependents of `root` that could not outlive it. It holds nothing, so the result may be out of date. */
export async function planChain(
  run: Pick<Run, "control" | "ledger" | "providers" | "scope">,
  root: Slot,
  reason: StepReason,
): Promise<ChainPlan> {
  const { graph } = run.ledger;
  const chain: Chain = new Map([[root, reason]]);
  const examined = new Map<Slot, ResourceState>();
  const queued = new Set<Slot>();
  /** Latest first, so that each entry is judged after all that it needs. */
  const queue: Slot[] = [];
  const enqueueDependents = (slot: Slot): void => {
    const fresh = graph.dependents(slot).filter((dependent) => !queued.has(dependent));
    for (const dependent of fresh) queued.add(dependent);
    for (const dependent of fresh) queue.push(dependent);
    if (fresh.length > 0) queue.sort((a, b) => b.number - a.number);
  };

  const leftovers: Slot[] = [];
  enqueueDependents(root);
  for (let slot = queue.pop(); slot; slot = queue.pop()) {
    while (slot.busy) await slot.busy;
    if (slot.removed || slot.state.viewOf) continue;
    examined.set(slot, slot.state);
    if (slot.state.delete) {
      leftovers.push(slot);
      enqueueDependents(slot);
      continue;
    }
    const going = graph.needs(slot).filter((needed) => chain.has(needed));
    const why = await reasonToGo(
      run,
      slot.state,
      going.map(({ state }) => state),
    );
    if (!why) continue;
    chain.set(slot, why);
    enqueueDependents(slot);
  }

  // Old objects that wait for deletion go now too, unless something still rests on them.
  for (const slot of leftovers.reverse()) {
    const unused = graph
      .dependents(slot)
      .every((other) => chain.has(other) || other.state.pendingReplacement || other.state.viewOf);
    const ours = run.scope.includes(slot.state.urn) && slot.leftBecause !== "failed";
    if (unused && ours && slot.state.custom && !isProviderType(slot.state.type) && !slot.state.pendingReplacement) {
      const isFromEarlierRun = slot.initial.delete && slot.age === "Old";
      chain.set(slot, isFromEarlierRun ? { kind: "pending-delete" } : { kind: "dependency", urn: root.state.urn });
    }
  }
  return { chain, examined };
}

async function reasonToGo(
  run: Pick<Run, "control" | "providers">,
  state: ResourceState,
  going: readonly ResourceState[],
): Promise<StepReason | undefined> {
  if (state.external || state.pendingReplacement) return undefined;
  const isGoing = (urn: Urn | undefined): urn is Urn => going.some((other) => other.urn === urn);
  if (isGoing(state.deletedWith)) return { kind: "deleted-with", urn: state.deletedWith };
  const leader = state.replaceWith?.find(isGoing);
  if (leader) return { kind: "replace-with", urn: leader };
  if (!state.custom) return undefined;
  const provider = going.find((other) => isProviderType(other.type) && referenceTo(other) === state.provider);
  if (provider) return { kind: "dependency", urn: provider.urn };

  const source = Object.values(state.propertyDependencies ?? {})
    .flatMap((urns) => urns ?? [])
    .find(isGoing);
  if (!source) return undefined;
  const inputs = mapValues(state.inputs ?? {}, (value, key) =>
    getOwn(state.propertyDependencies, key)?.some(isGoing) ? new Unknown() : value,
  );
  const next = { ...state, inputs };
  const diff = await run.control.limit(state.urn, async () => {
    if (isProviderType(state.type)) return run.providers.diffConfig(state, next);
    const owner = await run.providers.get(state.provider, state.extensionRef);
    return settleDiff(await owner.diff(state, next), state.inputs, inputs);
  });
  return replacingPaths(applyReplaceOnChanges(diff, state.replaceOnChanges)).length > 0
    ? { kind: "dependency", urn: source }
    : undefined;
}
