// Finds the local values that may decide which instances a `range` has.
import { type Attribute, attributesOf, type Block } from "@purlin/hcl";
import { attributeOf, type Declaration, optionsBlockOf, visit } from "./declarations.js";

/** Returns the names that a `range`, a plain output or a plain argument uses, directly or through local values. */
export function plainLocals(
  declarations: readonly Declaration[],
  plainArgumentsOf: (block: Block) => ReadonlySet<string> | undefined,
): Set<string> {
  const names = new Set<string>();
  const locals = new Map<string, Attribute>();
  function follow(attribute: Attribute | undefined): void {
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
    for (const input of attributesOf(item.body)) if (plain?.has(input.name)) follow(input);
  }
  for (const name of names) follow(locals.get(name));
  return names;
}
