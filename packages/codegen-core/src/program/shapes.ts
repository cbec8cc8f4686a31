// What several languages have a better way to write.
import {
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

/** The parts of a template that only puts outputs in their places, with those outputs among them. */
export function interpolationOf({ inputs, body }: ExpressionOf<"apply">): Expression[] | undefined {
  if (body.kind !== "template") return undefined;
  const given = new Map(inputs.map(({ variable, value }) => [variable, value]));
  const parts = body.parts.map((part) => {
    if (part.kind === "reference") return given.get(part.variable) ?? part;
    return [...variablesIn(part)].some((variable) => given.has(variable)) ? undefined : part;
  });
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

/** The members that are read from an output, if that is all that happens and each is of an SDK's object. */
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

/** The namespace is undefined for the project's own. */
export function configKey({ logicalName }: NodeOf<"config">): { namespace: string | undefined; key: string } {
  const colon = logicalName.indexOf(":");
  return { namespace: colon < 0 ? undefined : logicalName.slice(0, colon), key: logicalName.slice(colon + 1) };
}

/** A class for each component. They differ in more than case, so files can be named after them. */
export function componentNames({ components }: Project, reserved: readonly string[]): (program: Program) => string {
  const scope = new Names(reserved, { ignoresCase: true });
  const family = (name: string): string[] => [name, `${name}Args`];
  const names = new Map(
    components.map((it) => [it, scope.claim([title(it.name), `${title(it.name)}Component`], family)]),
  );
  return (program) => names.get(program) ?? "";
}
