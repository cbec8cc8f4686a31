import { isProviderType, type PropertyMap, type ResourceState, type StepReason, type Urn } from "@purlin/model";
import {
  type InputLink,
  inputLinksOf,
  outputMayDiffer,
  outputsWithId,
  withUnknownAt,
} from "../decide/affected-inputs.js";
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

/** An entry in the chain, and what it will be created as. */
interface Replacement {
  readonly old: ResourceState;
  readonly next: ResourceState;
  /** The outputs that the provider expects of `next`. It is asked only if a dependent names the output that it uses. */
  planned?: Promise<PropertyMap | undefined>;
}

type Needs = Pick<Run, "control" | "providers">;

/** Finds the dependents of `root` that could not outlive it. It holds nothing, so the result may be out of date. */
export async function planChain(
  run: Pick<Run, "control" | "ledger" | "providers" | "scope">,
  root: Slot,
  next: ResourceState,
  reason: StepReason,
): Promise<ChainPlan> {
  const { graph } = run.ledger;
  const chain: Chain = new Map([[root, reason]]);
  const replacements = new Map<Slot, Replacement>([[root, { old: root.state, next }]]);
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
    const going = graph.needs(slot).flatMap((needed) => replacements.get(needed) ?? []);
    const why = await reasonToGo(run, slot.state, going);
    if (!why) continue;
    chain.set(slot, why.reason);
    replacements.set(slot, { old: slot.state, next: why.next ?? slot.state });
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
  run: Needs,
  state: ResourceState,
  going: readonly Replacement[],
): Promise<{ reason: StepReason; next?: ResourceState } | undefined> {
  if (state.external || state.pendingReplacement || going.length === 0) return undefined;
  const isGoing = (urn: Urn | undefined): urn is Urn => going.some(({ old }) => old.urn === urn);
  if (isGoing(state.deletedWith)) return { reason: { kind: "deleted-with", urn: state.deletedWith } };
  const leader = state.replaceWith?.find(isGoing);
  if (leader) return { reason: { kind: "replace-with", urn: leader } };
  if (!state.custom) return undefined;
  const provider = going.find(({ old }) => isProviderType(old.type) && referenceTo(old) === state.provider);
  if (provider) return { reason: { kind: "dependency", urn: provider.old.urn } };

  const affected: InputLink[] = [];
  for (const link of inputLinksOf(state)) {
    const source = going.find(({ old }) => old.urn === link.urn);
    if (source && (await mayChange(run, source, link))) affected.push(link);
  }
  if (!affected[0]) return undefined;
  const inputs = affected.reduce((map, { input }) => withUnknownAt(map, input) as PropertyMap, state.inputs ?? {});
  const next = { ...state, inputs };
  const diff = await run.control.limit(state.urn, async () => {
    if (isProviderType(state.type)) return run.providers.diffConfig(state, next);
    const owner = await run.providers.get(state.provider, state.extensionRef);
    return settleDiff(await owner.diff(state, next), state.inputs, inputs);
  });
  return replacingPaths(applyReplaceOnChanges(diff, state.replaceOnChanges)).length > 0
    ? { reason: { kind: "dependency", urn: affected[0].urn }, next }
    : undefined;
}

/** Whether the output that an input comes from may be different after its resource is replaced. */
async function mayChange(run: Needs, source: Replacement, { output }: InputLink): Promise<boolean> {
  const { old, next } = source;
  if (!output) return true;
  source.planned ??= run.control.limit(next.urn, async () =>
    (await run.providers.get(next.provider, next.extensionRef)).planCreate?.(next),
  );
  const outputs = await source.planned;
  return !outputs || outputMayDiffer(outputsWithId(old), outputsWithId({ outputs }), output);
}
