// Binds `concat` and `merge` so that they wait for the keys of their arguments, and not for the elements.
import { apply, builtin, lift, literal, tuple } from "../build.js";
import type { Expression } from "../model/expression.js";
import { bare, DYNAMIC, elementOf, hasParts, isPartial, isPartlyKnown, listOf, outputWithParts } from "../types.js";
import { index, iteratedAs, withCollection } from "./access.js";
import { iterate, type Loop } from "./loops.js";
import { binary, conditional } from "./operators.js";
import { combined, combinedList } from "./partial.js";
import { applyToParts, keepingParts, liftParts } from "./parts.js";
import type { Scope } from "./scope.js";

type Name = "concat" | "merge";

const KINDS = { concat: "list", merge: "map" } as const;

/** Returns undefined if no argument is partly known. `whole` binds the call for arguments that are waited for. */
export function combinedParts(
  name: Name,
  args: readonly Expression[],
  whole: (args: readonly Expression[]) => Expression,
): Expression | undefined {
  const fits = ({ type }: Expression): boolean =>
    ["null", "dynamic"].includes(bare(type).kind) || iteratedAs(bare(type)) === KINDS[name];
  if (!args.some(({ type }) => isPartlyKnown(type)) || !args.every(fits)) return undefined;
  const typed = args.map((it) => (hasParts(it.type) && bare(it.type).kind === "dynamic" ? checked(name, it) : it));
  return liftParts(typed, (values) => combined(name, values) ?? whole(values));
}

/** Gives an output of unknown type the type of a list or a map. It fails at run time if it is something else. */
function checked(name: Name, node: Expression): Expression {
  const type = { kind: KINDS[name], element: outputWithParts(DYNAMIC) };
  return applyToParts(node, DYNAMIC, (value) => builtin(name, [value], type, node.range));
}

/** Does the same for `concat(lists...)` and `merge(maps...)`. */
export function combinedListOfParts(name: Name, given: Expression, scope: Scope): Expression | undefined {
  if (given.kind === "apply" && given.body.kind === "output") {
    const inside = combinedListOfParts(name, given.body.value, scope);
    if (inside) return keepingParts(apply(given.inputs, inside));
  }
  const each = elementOf(bare(given.type));
  if (iteratedAs(bare(given.type)) !== "list" || !isPartlyKnown(given.type)) return undefined;
  if (isPartial(given.type) && each.kind !== "output") return combinedList(name, given);
  if (iteratedAs(bare(each)) !== KINDS[name] && bare(each).kind !== "dynamic") return undefined;
  const { range } = given;
  const loop = (over: Expression, valueName: string, body: Loop["body"]): Expression =>
    iterate(over, { valueName, keyName: "at", range, body }, scope);
  const keysOf = (one: Expression): Expression => {
    const collection = bare(one.type).kind === "dynamic" ? checked(name, one) : one;
    const keys = (it: Expression): Expression => loop(it, "item", (key) => ({ value: key }));
    if (name === "concat") return withCollection(collection, scope, keys);
    const isNull = binary("==", collection, literal(null, range), range, scope);
    return conditional(isNull, tuple([], range), withCollection(collection, scope, keys), range, scope);
  };
  // The keys of all the collections are awaited together. Each element is then read by its two keys.
  return applyToParts(given, listOf(outputWithParts(each)), (all) =>
    keepingParts(
      lift([loop(all, "each", (_, one) => ({ value: keysOf(one) }))], (allKeys) => {
        const collections = loop(allKeys, "keys", (at, keys) => ({
          value: loop(keys, "key", (_, key) => ({
            key: name === "merge" ? key : undefined,
            value: index(index(all, at, range, scope), key, range, scope),
          })),
        }));
        return combinedList(name, collections) ?? collections;
      }),
    ),
  );
}
