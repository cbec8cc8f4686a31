// Binds loops.
import type { Range } from "@purlin/hcl";
import { assertNonNull, lift, literal, parameter, record, reference } from "../build.js";
import type { Expression, Variable } from "../model/expression.js";
import {
  bare,
  BOOL,
  containsOutput,
  DYNAMIC,
  elementOf,
  hasParts,
  INT,
  listOf,
  mapOf,
  outputWithParts,
  STRING,
} from "../types.js";
import { variablesIn } from "../walk.js";
import { entriesOf, index, iteratedAs, member, withCollection } from "./access.js";
import { coerceOperand } from "./coerce.js";
import { conditional } from "./operators.js";
import { applyToParts, keepingParts } from "./parts.js";
import type { Scope } from "./scope.js";

export interface Loop {
  readonly keyName?: string | undefined;
  readonly valueName: string;
  readonly groups?: boolean;
  readonly range: Range;
  body(
    key: Expression,
    value: Expression,
  ): { key?: Expression | undefined; value: Expression; condition?: Expression | undefined };
}

export function iterate(node: Expression, loop: Loop, scope: Scope): Expression {
  const { keyName = "key", valueName, groups = false, range } = loop;
  const field = (source: Expression, name: string): Expression => member(assertNonNull(source), name, range, scope);
  const overEntries = (entries: Expression): Expression => {
    const body: Loop["body"] = (_, entry) => loop.body(field(entry, "key"), field(entry, "value"));
    return iterate(entries, { ...loop, valueName: "entry", body }, scope);
  };
  if (scope.keepsPlain && hasParts(node.type) && bare(node.type).kind === "dynamic")
    return applyToParts(node, DYNAMIC, (value) => overEntries(entriesOf(value, outputWithParts(DYNAMIC))));
  return withCollection(node, scope, (collection) => {
    const over = iteratedAs(collection.type);
    if (!over) return overEntries(entriesOf(collection));
    const keyVariable = parameter(keyName, over === "list" ? INT : STRING);
    const valueVariable = parameter(valueName, elementOf(collection.type));
    const bound = loop.body(reference(keyVariable, range), reference(valueVariable, range));
    const key = bound.key && coerceOperand(bound.key, STRING, scope.reporter);
    const condition = bound.condition && coerceOperand(bound.condition, BOOL, scope.reporter);
    const used = (variable: Variable): boolean => variablesIn(key, bound.value, condition).has(variable);
    const head = { kind: "for", over, collection, valueVariable, range } as const;
    const shared = { ...head, keyVariable: used(keyVariable) ? keyVariable : undefined };
    if (key?.type.kind !== "output" && condition?.type.kind !== "output") {
      const { type } = bound.value;
      const made = key ? mapOf(groups ? listOf(type) : type) : listOf(type);
      return { ...shared, key, value: bound.value, condition, groups, type: made };
    }
    if (scope.keepsPlain && containsOutput(bound.value.type)) return iterateByPositions(collection, loop, scope);
    // The keys or the filter depend on outputs. So compute every entry first, and build the result inside an `apply`.
    const entry = record({ ...(key && { key }), value: bound.value }, range);
    const value = condition ? conditional(condition, entry, literal(null, range), range, scope) : entry;
    const plain = { key: undefined, condition: undefined, groups: false };
    const body: Loop["body"] = (_, item) => ({
      key: key && field(item, "key"),
      value: field(item, "value"),
      condition: condition && {
        kind: "binary",
        operator: "!=",
        left: item,
        right: literal(null, range),
        type: BOOL,
        range,
      },
    });
    return lift([{ ...shared, ...plain, value, type: listOf(value.type) }], (entries) =>
      iterate(entries, { valueName: "entry", groups, range, body }, scope),
    );
  });
}

/**
 * Binds a loop whose keys or filter are outputs, without waiting for its values. It first finds the position in
 * `collection` of each element of the result, and then computes the values from those.
 */
function iterateByPositions(collection: Expression, loop: Loop, scope: Scope): Expression {
  const { range, groups } = loop;
  const body: Loop["body"] = (key, item) => ({ ...loop.body(key, item), value: key });
  const positions = iterate(collection, { ...loop, body }, scope);
  const valueAt = (position: Expression): Expression =>
    loop.body(position, index(collection, position, range, scope.with([], false))).value;
  const each = (all: Expression, make: (position: Expression) => Expression): Expression => {
    const isMap = all.type.kind === "map";
    const step: Loop["body"] = (key, position) => ({ key: isMap ? key : undefined, value: make(position) });
    return iterate(all, { valueName: "position", range, body: step }, scope);
  };
  return keepingParts(lift([positions], (all) => each(all, groups ? (group) => each(group, valueAt) : valueAt)));
}
