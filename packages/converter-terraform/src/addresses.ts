// How Terraform points at things, and what they are called in a stack.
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

export interface Step {
  readonly name: string;
  readonly key?: Expression | undefined;
}

/** Of a module call, or of a resource in one, or of an instance of either. */
export interface Address {
  readonly modules: readonly Step[];
  readonly resource?: Step & { readonly type: string };
}

/** Parses what stands in a string. Every part of it gets the string's place. */
export function parseWithin(text: string, range: Range, parse: (file: SourceFile) => Parsed): Parsed {
  const { expression, diagnostics } = parse(new SourceFile("", text, { verbatim: true }));
  const placed = (node: Expression): Expression => ({
    ...mapChildren(node, placed),
    ...("nameRange" in node && { nameRange: range }),
    range,
  });
  return { expression: placed(expression), diagnostics: diagnostics.map((each) => ({ ...each, range })) };
}

/** JSON, and old configurations, have references and types in strings. */
export function unquoted(node: Expression): Expression {
  if (node.kind === "template" && node.parts.length === 1 && node.parts[0]) return node.parts[0];
  return node.kind === "string" ? parseWithin(node.value, node.range, parseExpression).expression : node;
}

/** Undefined for anything but names, each with at most one index. */
export function stepsOf(node: Expression): Step[] | undefined {
  if (node.kind === "variable") return [{ name: node.name }];
  const steps = node.kind === "member" || node.kind === "index" ? stepsOf(node.source) : undefined;
  if (steps && node.kind === "member") return [...steps, { name: node.name }];
  const last = steps?.pop();
  return steps && last && !last.key && node.kind === "index" ? [...steps, { ...last, key: node.key }] : undefined;
}

export function addressOf(node: Expression): Address | undefined {
  const steps = stepsOf(unquoted(node)) ?? [];
  const modules: Step[] = [];
  while (steps[0]?.name === "module" && steps[1]) modules.push(...steps.splice(0, 2).slice(1));
  const [type, own, extra] = steps;
  if (!type) return modules.length > 0 ? { modules } : undefined;
  return own && !extra ? { modules, resource: { ...own, type: type.name } } : undefined;
}

/** The parts of its name in a stack, which has `-` between them. */
export function namePartsOf(steps: readonly Step[]): Expression[] {
  return steps.flatMap(({ name, key }) => [build.literal(name), ...(key ? [key] : [])]);
}

/** Like `var.name` or `data.type.name`, if the node is exactly a reference to a declaration. */
export function referenceOf(node: Expression): string | undefined {
  const steps = node.kind === "member" ? stepsOf(node) : undefined;
  const length = steps?.[0]?.name === "data" || steps?.[0]?.name === "ephemeral" ? 3 : 2;
  return steps?.length === length && steps.every(({ key }) => !key)
    ? steps.map(({ name }) => name).join(".")
    : undefined;
}

/** It may have some that are really members of a loop's variable. */
export function referencesIn(node: Expression): string[] {
  const reference = referenceOf(node);
  return reference ? [reference] : childrenOf(node).flatMap(referencesIn);
}
