// Binds `after`, which makes a value depend on resources whose outputs it does not use.
import { apply, asOutput, assertNonNull, lift, literal, parameter, tuple } from "../build.js";
import type { Expression } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { containsOutput, partsOf, resolved } from "../types.js";
import { member } from "./access.js";
import { iterate } from "./loops.js";
import { binary, conditional } from "./operators.js";
import type { Scope } from "./scope.js";

export function bindAfter(dependencies: Expression, value: Expression, scope: Scope): Expression {
  const awaited = withUrns(dependencies, scope);
  if (!containsOutput(awaited.type)) return value;
  // The body does not read its input, and still has that input's dependencies.
  const input = { variable: parameter("done", resolved(awaited.type)), value: asOutput(awaited) };
  return apply([input], value);
}

function isRegistered(type: Type): boolean {
  if (type.kind === "resource" || type.kind === "component") return true;
  return type.kind !== "object" && partsOf(type).some(isRegistered);
}

/** Replaces each resource with its URN, an output that depends on the resource and is known in a preview. */
function withUrns(node: Expression, scope: Scope): Expression {
  const { type, range } = node;
  if (!isRegistered(type)) return node;
  if (type.kind === "output") return lift([node], (known) => withUrns(known, scope));
  if (type.kind === "resource" || type.kind === "component") return member(node, "urn", range, scope);
  if (node.kind === "tuple")
    return tuple(
      node.items.map(({ value }) => ({ value: withUrns(value, scope) })),
      range,
    );
  if (type.kind !== "optional")
    return iterate(node, { valueName: "each", range, body: (_, item) => ({ value: withUrns(item, scope) }) }, scope);
  const nothing = literal(null, range);
  return conditional(
    binary("==", node, nothing, range, scope),
    nothing,
    withUrns(assertNonNull(node), scope),
    range,
    scope,
  );
}
