// How long each resource of a trace took, with its waiting told apart from its work.
import type { Node } from "./spans.js";

/** Times are in microseconds, and begin once the resource's dependencies are ready. */
export interface ResourceTime {
  readonly urn: string;
  readonly operations: Set<string>;
  work: number;
  /** Queued behind other resources, because of `--parallel`. */
  slot: number;
  /** Waiting until its journal entries were durable. */
  journal: number;
  isCritical: boolean;
  hasFailed: boolean;
}

/** The longest work comes first. One URN's refresh, create and delete count together. */
export function resourceTimes(roots: readonly Node[]): ResourceTime[] {
  const times = new Map<string, ResourceTime>();

  function visit(node: Node, owner: ResourceTime | undefined): void {
    const { tags = {}, timestamp } = node.span;
    const { "resource.urn": urn, "step.op": operation, wait } = tags;
    const duration = node.end - timestamp;
    if (urn !== undefined) {
      // A resource inside another is one that the other's replacement deletes first.
      if (owner) owner.work -= duration;
      owner = times.get(urn) ?? untimed(urn);
      times.set(urn, owner);
      owner.work += duration;
      owner.isCritical ||= node.isCritical;
    }
    if (owner) {
      if (operation !== undefined) owner.operations.add(operation);
      if (tags.error && (urn ?? operation) !== undefined) owner.hasFailed = true;
      if (wait === "slot" || wait === "journal") {
        owner[wait] += duration;
        owner.work -= duration;
      }
    }
    for (const child of node.children) visit(child, owner);
  }

  for (const root of roots) visit(root, undefined);
  // What overlaps inside a resource was taken off more than once.
  for (const time of times.values()) time.work = Math.max(time.work, 0);
  return [...times.values()].sort((a, b) => b.work - a.work);
}

function untimed(urn: string): ResourceTime {
  return { urn, operations: new Set(), work: 0, slot: 0, journal: 0, isCritical: false, hasFailed: false };
}
