// Pyright gives up on a function or a module with too many branches, which a large Terraform module has. The statements
// with the most branches are therefore moved into functions of their own.
import { childrenOf, type Expression, expressionsOf, type Node, type Program, type Type } from "@purlin/pcl";
import { layoutOf } from "../layout.js";

/** Pyright's limit is 768. It counts each place where two paths join, and a little for each call. */
const MAX_BRANCHES = 650;

/** With more properties than this in an SDK module's types, the file of its input types is beyond that limit too. */
const MAX_SDK_PROPERTIES = 6000;

const propertyCounts = new WeakMap<object, number>();

/** Whether pyright cannot read the typed dict that an input has, and would reject any literal for it. */
export function isBeyondChecker(type: Type): boolean {
  if ("element" in type) return isBeyondChecker(type.element);
  if (type.kind !== "object" || type.schema?.kind !== "object") return false;
  const module = layoutOf(type.schema.package).modules.of(type.schema);
  const count = propertyCounts.get(module) ?? module.objects.reduce((sum, it) => sum + it.properties.length, 0);
  propertyCounts.set(module, count);
  return count > MAX_SDK_PROPERTIES;
}

/** Estimates what an expression adds to its function. The body of a lambda adds nothing. */
function branchesOf(node: Expression): number {
  const sum = (parts: readonly Expression[], own: number): number =>
    parts.reduce((all, it) => all + branchesOf(it), own);
  if (node.kind === "apply")
    return sum(
      node.inputs.map(({ value }) => value),
      0.05,
    );
  if (node.kind === "builtin" && (node.name === "try" || node.name === "can")) return 0.05;
  if (node.kind === "for") return sum(childrenOf(node), node.condition ? 2.2 : 1.2);
  const isBranch =
    node.kind === "conditional" ||
    (node.kind === "binary" && ["&&", "||"].includes(node.operator)) ||
    (node.kind === "member" && node.source.type.kind === "optional");
  return sum(childrenOf(node), isBranch ? 1.15 : node.kind === "literal" || node.kind === "reference" ? 0 : 0.025);
}

function weightOf(node: Node): number {
  const repeat = "repeat" in node ? node.repeat : undefined;
  if (repeat?.collection.type.kind === "output") return branchesOf(repeat.collection);
  const isBranch = repeat !== undefined || (node.kind === "config" && node.default !== undefined);
  return expressionsOf(node).reduce((sum, each) => sum + branchesOf(each), isBranch ? 1.2 : 0.1);
}

/** Returns the statements whose values are computed by a function of their own. */
export function separatedNodes({ nodes }: Program): Set<Node> {
  const weighed = nodes.map((node) => ({ node, weight: weightOf(node) }));
  let total = weighed.reduce((sum, { weight }) => sum + weight, 0);
  const separated = new Set<Node>();
  for (const { node, weight } of weighed.toSorted((a, b) => b.weight - a.weight)) {
    if (total <= MAX_BRANCHES) break;
    if (!["local", "resource", "component", "output"].includes(node.kind)) continue;
    separated.add(node);
    total -= weight;
  }
  return separated;
}
