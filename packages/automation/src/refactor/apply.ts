import { orderResources, PurlinError, renameResources, type StoredDeployment, type Urn } from "@purlin/model";
import type { Stack } from "../stack.js";
import { type EditOptions, editState } from "../state/edit.js";
import { moveResources, type Placement } from "../state/move.js";

export interface Placed extends Placement {
  readonly from: Urn;
  readonly source: Stack;
  readonly destination: Stack;
}

/** Each stack's renames are one change of its state, and so are the moves between each two stacks. */
export async function applyPlacements(
  all: readonly Placed[],
  options: Pick<EditOptions, "waitForLockSeconds">,
): Promise<void> {
  // Renames go first, since a resource that stays may leave a parent that moves.
  const ordered = all.toSorted((a, b) => Number(a.source !== a.destination) - Number(b.source !== b.destination));
  while (ordered[0]) {
    const { source, destination } = ordered[0];
    const group = ordered.filter((each) => each.source === source && each.destination === destination);
    const placements = new Map(group.map((placed) => [placed.from, placed]));
    ordered.splice(0, Infinity, ...ordered.filter(({ from }) => !placements.has(from)));
    if (source === destination) await editState(source, "Refactored", (state) => renamed(state, placements), options);
    else await moveResources(source, destination, [...placements.keys()], { ...options, placements });
  }
}

function renamed(state: StoredDeployment, placements: ReadonlyMap<Urn, Placement>): StoredDeployment {
  const { resources = [], pending_operations: pending = [] } = state;
  const present = new Set(resources.map(({ urn }) => urn));
  const inDoubt = new Set(pending.flatMap(({ resource }) => [resource.urn, resource.parent]));
  for (const [from, { urn }] of placements) {
    if (inDoubt.has(from) || inDoubt.has(urn))
      throw new PurlinError("REQUEST_REFUSED", `an operation on ${from} is in doubt`, {
        hint: "Settle it first with `purlin refresh`.",
      });
    if (!present.has(from) || present.has(urn))
      throw new PurlinError("PLAN_STALE", `${from} has changed since the preview`, { hint: "Run the command again." });
  }
  const byNewUrn = new Map([...placements.values()].map((placement) => [placement.urn, placement]));
  const moved = renameResources(resources, new Map([...placements].map(([from, { urn }]) => [from, urn])));
  const urns = new Set(moved.map(({ urn }) => urn));
  const reparented = moved.map((resource) => {
    const parent = byNewUrn.get(resource.urn)?.ancestors.find((urn) => urns.has(urn));
    return parent ? { ...resource, parent } : resource;
  });
  return { ...state, resources: orderResources(reparented) };
}
