// Finds what expressions refer to, without evaluating them.
import { type Block, childrenOf, type Expression, type ExpressionOf, type Range } from "@purlin/hcl";
import { attributeOf, labelOf, unquoted } from "@purlin/terraform-config";

export interface Reference {
  /** A key such as `var.name`, `data.type.name` or `each.value`. It is a single name if nothing follows that. */
  readonly key: string;
  /** The one output that is read of a module call. */
  readonly output?: string | undefined;
  readonly range: Range;
}

export interface Uses {
  readonly references: Reference[];
  readonly calls: ExpressionOf<"call">[];
}

export type Source = Expression | Block;

const known = new WeakMap<Source, Uses>();

/** Names that a loop or a dynamic block binds are left out. */
export function usesOf(source: Source): Uses {
  const uses = known.get(source) ?? { references: [], calls: [] };
  if (!known.has(source)) visit(source, new Set(), uses);
  known.set(source, uses);
  return uses;
}

export function iteratorOf(dynamic: Block): string {
  const written = attributeOf(dynamic, "iterator")?.value;
  const named = written && unquoted(written);
  return named?.kind === "variable" ? named.name : labelOf(dynamic);
}

function visit(node: Source, bound: ReadonlySet<string>, uses: Uses): void {
  if (node.kind === "block") return visitBlock(node, bound, uses);
  if (node.kind === "call") uses.calls.push(node);
  if (node.kind === "variable" || node.kind === "member" || node.kind === "index")
    return visitTraversal(node, bound, uses);
  const isLoop = node.kind === "for" || node.kind === "forDirective";
  const inner = isLoop ? new Set([...bound, node.valueName, node.keyName ?? ""]) : bound;
  for (const child of childrenOf(node)) visit(child, isLoop && child === node.collection ? bound : inner, uses);
}

function visitBlock(block: Block, bound: ReadonlySet<string>, uses: Uses): void {
  const isDynamic = block.type === "dynamic";
  const inner = isDynamic ? new Set([...bound, iteratorOf(block)]) : bound;
  for (const item of block.body.items) {
    if (item.kind === "block") visit(item, inner, uses);
    else if (!isDynamic || item.name !== "iterator") visit(item.value, item.name === "for_each" ? bound : inner, uses);
  }
}

function visitTraversal(whole: Expression, bound: ReadonlySet<string>, uses: Uses): void {
  const steps: ExpressionOf<"member" | "index">[] = [];
  let root = whole;
  for (; root.kind === "member" || root.kind === "index"; root = root.source) steps.unshift(root);
  for (const step of steps) if (step.kind === "index") visit(step.key, bound, uses);
  if (root.kind !== "variable") return visit(root, bound, uses);
  if (bound.has(root.name)) return;
  const length = root.name === "self" ? 0 : ["data", "ephemeral", "resource"].includes(root.name) ? 2 : 1;
  const names = steps.slice(0, length).flatMap((step) => (step.kind === "member" ? step.name : []));
  const [next, after] = steps.slice(length);
  const isOneInstance = next?.kind === "index" && (next.key.kind === "string" || next.key.kind === "number");
  const last = isOneInstance ? after : next;
  const output = root.name === "module" && last?.kind === "member" ? last.name : undefined;
  uses.references.push({ key: [root.name, ...names].join("."), output, range: whole.range });
}

/** Returns the key under which a module declares what a reference names. `resource.` is an optional prefix. */
export function declarationKey({ key }: Pick<Reference, "key">): string {
  return key.replace(/^resource\./, "");
}
