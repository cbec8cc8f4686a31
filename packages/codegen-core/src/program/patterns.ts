// Recognizes patterns in a bound program that several languages can write more concisely.
import {
  type ComponentInterface,
  type Expression,
  type ExpressionOf,
  expressionsOf,
  type NodeOf,
  type Program,
  type Project,
  type Variable,
  variablesIn,
} from "@purlin/pcl";
import { Names, title } from "../names.js";

/**
 * If an `apply` only inserts its inputs into a template, returns the template's parts with the outputs in place of the
 * parameters, for `pulumi.interpolate` and the like.
 */
export function interpolationOf({ inputs, body }: ExpressionOf<"apply">): Expression[] | undefined {
  if (body.kind !== "template") return undefined;
  const given = new Map(inputs.map(({ variable, value }) => [variable, value]));
  const parts = body.parts.map((part) => {
    if (part.kind === "reference") return given.get(part.variable) ?? part;
    return [...variablesIn(part)].some((variable) => given.has(variable)) ? undefined : part;
  });
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

/** If an `apply` only reads nested properties of SDK objects, returns those accesses, outermost object first. */
export function memberChainOf({ inputs, body }: ExpressionOf<"apply">): ExpressionOf<"member">[] | undefined {
  const chain: ExpressionOf<"member">[] = [];
  let part = body;
  for (; part.kind === "member" && part.source.type.kind === "object" && part.source.type.schema; part = part.source)
    chain.unshift(part);
  return inputs.length === 1 && part.kind === "reference" && part.variable === inputs[0]?.variable ? chain : undefined;
}

export function usedVariables({ nodes }: Program): Set<Variable> {
  const used = new Set<Variable>();
  const add = (expression: Expression): void => variablesIn(expression).forEach((variable) => used.add(variable));
  for (const node of nodes) expressionsOf(node).forEach(add);
  return used;
}

/** Splits the key of a `config` block. The namespace is undefined if it is the project's. */
export function configKey({ logicalName }: NodeOf<"config">): { namespace: string | undefined; key: string } {
  const colon = logicalName.indexOf(":");
  return { namespace: colon < 0 ? undefined : logicalName.slice(0, colon), key: logicalName.slice(colon + 1) };
}

/**
 * Assigns each component a class name. `derivedNames` lists what a language derives from it, such as the name of its
 * file. Those are unique too, and all of them differ by more than case.
 */
export function componentNames(
  { components }: Project,
  reserved: readonly string[],
  derivedNames: (className: string) => readonly string[] = () => [],
): (component: ComponentInterface) => string {
  const scope = new Names(reserved, { ignoresCase: true });
  const all = (name: string): string[] => [name, `${name}Args`, ...derivedNames(name)];
  const names = new Map<ComponentInterface, string>(
    components.map((it) => [it, scope.claim([title(it.name), `${title(it.name)}Component`], all)]),
  );
  return (component) => names.get(component) ?? "";
}
