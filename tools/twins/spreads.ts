import type { Program } from "acorn";
import { simple as walk } from "acorn-walk";

/**
 * Node 20 gives each `{ ...a, b }` a hidden class of its own. That takes 25 times as long as building the object, and
 * slows all code that reads it. Only a spread that comes first does so, and this puts an empty one before it.
 */
export function withPlainSpreads(source: string, tree: Program): string {
  const starts: number[] = [];
  walk(tree, {
    ObjectExpression({ properties: [first] }) {
      if (first?.type === "SpreadElement") starts.push(first.start);
    },
  });
  starts.sort((a, b) => a - b);
  return [0, ...starts].map((start, at) => source.slice(start, starts[at])).join("...null, ");
}
