// Sorts declarations so that each comes after those that it refers to.
import type { Attribute, Range } from "@purlin/hcl";
import { attributeOf, attributesIn, type Declaration, optionsBlockOf, visit } from "./declarations.js";
import { PATH_OPTIONS } from "./options.js";
import type { Reporter } from "./reporter.js";

export interface Order {
  readonly declarations: readonly Declaration[];
  /** The component inputs that close a cycle. They are passed as deferred outputs, which are resolved at the end. */
  readonly deferred: ReadonlySet<Attribute>;
}

interface Edge {
  readonly to: Declaration;
  readonly range: Range;
  /** The attribute that has the reference, if that is an input of a component. */
  readonly input: Attribute | undefined;
}

const MAX_SHOWN_CYCLE_LENGTH = 30;

function edgesOf({ item }: Declaration, byName: ReadonlyMap<string | undefined, Declaration>): Edge[] {
  const block = item.kind === "block" ? item : undefined;
  const hasRange = Boolean(block && attributeOf(optionsBlockOf(block), "range"));
  const edges: Edge[] = [];
  for (const { attribute, owner } of attributesIn(item)) {
    const option = owner?.type === "options" ? attribute.name : "";
    if (PATH_OPTIONS.includes(option)) continue;
    const own = block?.type === "hook" ? ["args"] : hasRange && option !== "range" ? ["range"] : [];
    const input = owner?.type === "component" && owner.labels.length > 1 && !hasRange ? attribute : undefined;
    visit(
      attribute.value,
      (node, bound) => {
        const to = node.kind === "variable" && !bound.includes(node.name) && byName.get(node.name);
        if (to) edges.push({ to, range: node.range, input });
      },
      own,
    );
  }
  return edges;
}

/** A depth-first topological sort. It does not recurse, since a chain of references may be as long as the program. */
export function orderOf(all: readonly Declaration[], reporter: Reporter): Order {
  const byName = new Map(all.map((declaration) => [declaration.name, declaration]));
  const placed = new Set<Declaration>();
  const deferred = new Set<Attribute>();
  const stack: { declaration: Declaration; waiting: Edge[]; followed?: Edge }[] = [];
  const depths = new Map<Declaration, number>();
  function enter(declaration: Declaration): void {
    depths.set(declaration, stack.length);
    stack.push({ declaration, waiting: edgesOf(declaration, byName).reverse() });
  }
  function breakCycle(start: number, closing: Edge): void {
    const cycle = stack.slice(start);
    const at = cycle.length > 1 ? cycle.findIndex(({ followed }) => followed?.input) : -1;
    const input = cycle[at]?.followed?.input;
    if (input) {
      deferred.add(input);
      for (const { declaration } of stack.splice(start + at + 1)) depths.delete(declaration);
      return;
    }
    const names = cycle.slice(0, MAX_SHOWN_CYCLE_LENGTH).map(({ declaration }) => declaration.name);
    const path = [...names, ...(cycle.length > names.length ? ["…"] : []), closing.to.name].join(" -> ");
    reporter.error(closing.range, `there is a cycle: ${path}`, "Take one of these references out.");
  }
  for (const first of all) {
    if (!placed.has(first)) enter(first);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const edge = top.waiting.pop();
      if (!edge) {
        placed.add(top.declaration);
        depths.delete(top.declaration);
        stack.pop();
      } else if (!placed.has(edge.to) && !(edge.input && deferred.has(edge.input))) {
        top.followed = edge;
        const depth = depths.get(edge.to);
        if (depth === undefined) enter(edge.to);
        else breakCycle(depth, edge);
      }
    }
  }
  return { declarations: [...placed], deferred };
}
