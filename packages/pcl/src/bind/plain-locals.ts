// Finds the local values that may decide which instances a `range` has.
import { type Attribute, attributesOf, type Block, childrenOf, type Expression } from "@purlin/hcl";
import { attributeOf, type Declaration, optionsBlockOf, visit } from "./declarations.js";

function readsRange(node: Expression): boolean {
  return node.kind === "variable" ? node.name === "range" : childrenOf(node).some(readsRange);
}

/** If an expression picks the element for one instance of a `range`, returns the collection that it picks from. */
export function collectionOfInstances(node: Expression): Expression | undefined {
  const isPick = node.kind === "call" && (node.name === "element" || node.name === "lookup");
  const [collection, key] = node.kind === "index" ? [node.source, node.key] : isPick ? node.args : [];
  return key && readsRange(key) ? collection : undefined;
}

/**
 * Returns the names that a `range`, a plain output or a plain argument uses, directly or through local values.
 * It adds those that instances pick their elements from, so that one unknown element leaves the other instances alone.
 */
export function plainLocals(
  declarations: readonly Declaration[],
  plainArgumentsOf: (block: Block) => ReadonlySet<string> | undefined,
): Set<string> {
  const names = new Set<string>();
  const locals = new Map<string, Attribute>();
  function follow(attribute: Pick<Attribute, "value"> | undefined): void {
    if (attribute)
      visit(attribute.value, (node, bound) => {
        if (node.kind === "variable" && !bound.includes(node.name)) names.add(node.name);
      });
  }
  for (const { item } of declarations) {
    if (item.kind === "attribute") {
      locals.set(item.name, item);
      continue;
    }
    follow(attributeOf(optionsBlockOf(item), "range"));
    if (item.type === "output" && attributeOf(item, "plain")) follow(attributeOf(item, "value"));
    const plain = item.type === "component" ? plainArgumentsOf(item) : undefined;
    for (const input of attributesOf(item.body)) {
      if (plain?.has(input.name)) follow(input);
      visit(input.value, (node) => {
        const value = collectionOfInstances(node);
        follow(value && { value });
      });
    }
  }
  for (const name of names) follow(locals.get(name));
  return names;
}
