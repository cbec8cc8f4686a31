// What a replacement that deletes first does to the stacks that use its object.
import { type EngineEvent, parseUrn, type Urn } from "@purlin/model";
import type { Graph } from "@purlin/stack-graph";

export class Outages {
  /** The stack of each resource that is deleted before it is replaced. */
  readonly #deletedFirst = new Map<Urn, string>();
  readonly #warnings = new Map<string, Set<string>>();

  constructor(readonly graph: Graph) {}

  /** Takes the events of previews, in which each stack's come after those of its upstreams. */
  follow(stack: string, { resourcePreEvent }: EngineEvent): void {
    const step = resourcePreEvent?.metadata;
    if (step?.op !== "replace" && step?.op !== "update") return;
    const name = nameOf(step.urn);
    const dependents = this.graph.reversed.upstreamsOf(stack);
    if (step.deletesFirst) this.#deletedFirst.set(step.urn, stack);
    if (step.deletesFirst && dependents.length > 0)
      this.#warn(
        stack,
        `${name} is deleted before its replacement exists, and so before ${dependents.join(", ")} can move`,
      );
    for (const { urn } of step.why?.chain ?? []) {
      const upstream = this.#deletedFirst.get(urn);
      if (upstream !== undefined && upstream !== stack)
        this.#warn(
          stack,
          `${name} still uses ${upstream}'s ${nameOf(urn)} when that is deleted, which may fail or cut it off`,
        );
    }
  }

  warningsOf(stack: string): string[] {
    return [...(this.#warnings.get(stack) ?? [])];
  }

  #warn(stack: string, warning: string): void {
    this.#warnings.set(stack, (this.#warnings.get(stack) ?? new Set<string>()).add(warning));
  }
}

function nameOf(urn: Urn): string {
  return `\`${parseUrn(urn).name}\``;
}
