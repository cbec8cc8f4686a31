// Terraform's addresses and references, and the resource names that they become in a stack.
import {
  build,
  childrenOf,
  type Expression,
  mapChildren,
  type Parsed,
  parseExpression,
  type Range,
  SourceFile,
} from "@purlin/hcl";

/** A key is an expression until it is evaluated. */
export interface Step<Key = Expression> {
  readonly name: string;
  readonly key?: Key | undefined;
}

/** The address of a module call or a resource, or of one instance of either. */
export interface Address<Key = Expression> {
  readonly modules: readonly Step<Key>[];
  readonly resource?: (Step<Key> & { readonly type: string }) | undefined;
}

/** Returns the module calls of an address, and then its resource. */
export function stepsOf<Key>({ modules, resource }: Address<Key>): Step<Key>[] {
  return resource ? [...modules, resource] : [...modules];
}

/** Parses code that is written inside a string. Every node gets the range of that string. */
export function parseWithin(text: string, range: Range, parse: (file: SourceFile) => Parsed): Parsed {
  const { expression, diagnostics } = parse(new SourceFile("", text, { verbatim: true }));
  const placed = (node: Expression): Expression => ({
    ...mapChildren(node, placed),
    ...("nameRange" in node && { nameRange: range }),
    range,
  });
  return { expression: placed(expression), diagnostics: diagnostics.map((each) => ({ ...each, range })) };
}

/** Returns the expression inside a string. JSON and old configurations quote references and types. */
export function unquoted(node: Expression): Expression {
  if (node.kind === "template" && node.parts.length === 1 && node.parts[0]) return node.parts[0];
  return node.kind === "string" ? parseWithin(node.value, node.range, parseExpression).expression : node;
}

/**
 * Splits a traversal such as `a.b[0].c` into steps. Returns undefined unless it is names with at most one index each.
 */
export function traversalOf(node: Expression): Step[] | undefined {
  if (node.kind === "variable") return [{ name: node.name }];
  const steps = node.kind === "member" || node.kind === "index" ? traversalOf(node.source) : undefined;
  if (steps && node.kind === "member") return [...steps, { name: node.name }];
  const last = steps?.pop();
  return steps && last && !last.key && node.kind === "index" ? [...steps, { ...last, key: node.key }] : undefined;
}

export function addressOf(node: Expression): Address | undefined {
  const steps = traversalOf(unquoted(node)) ?? [];
  const modules: Step[] = [];
  while (steps[0]?.name === "module" && steps[1]) modules.push(...steps.splice(0, 2).slice(1));
  const [type, own, extra] = steps;
  if (!type) return modules.length > 0 ? { modules } : undefined;
  return own && !extra ? { modules, resource: { ...own, type: type.name } } : undefined;
}

/** Returns the parts of an address's name in a stack. The caller joins them with `-`. */
export function namePartsOf(steps: readonly Step[]): Expression[] {
  return steps.flatMap(({ name, key }) => [build.literal(name), ...(key ? [key] : [])]);
}

/** Returns a key such as `var.name` or `data.type.name`, if the node is exactly a reference to a declaration. */
export function referenceOf(node: Expression): string | undefined {
  const steps = node.kind === "member" ? traversalOf(node) : undefined;
  const length = steps?.[0]?.name === "data" || steps?.[0]?.name === "ephemeral" ? 3 : 2;
  return steps?.length === length && steps.every(({ key }) => !key)
    ? steps.map(({ name }) => name).join(".")
    : undefined;
}

/** Returns every reference in an expression. An attribute of a loop variable looks the same, and is included. */
export function referencesIn(node: Expression): string[] {
  const reference = referenceOf(node);
  return reference ? [reference] : childrenOf(node).flatMap(referencesIn);
}
