// Binds loops.
import type { Range } from "@purlin/hcl";
import { assertNonNull, lift, literal, parameter, record, reference } from "../build.js";
import type { Expression, Variable } from "../model/expression.js";
import { bare, BOOL, containsOutput, elementOf, INT, listOf, mapOf, partsOf, STRING } from "../types.js";
import { variablesIn } from "../walk.js";
import { entriesOf, index, iteratedAs, member, withCollection } from "./access.js";
import { coerceOperand } from "./coerce.js";
import { conditional } from "./operators.js";
import { type Outline, outlineOf, withOutline } from "./outlines.js";
import { isPartial } from "./partial.js";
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
  const made = bindLoop(node, loop, scope);
  const needsOutline = scope.keepsPlain && made.type.kind === "output" && !loop.groups;
  return needsOutline ? withOutline(made, outlineOfLoop(node, loop, scope)) : made;
}

/** Returns the outline of a loop whose keys or filter are outputs, or whose collection has an outline. */
function outlineOfLoop(node: Expression, loop: Loop, scope: Scope): Outline | undefined {
  const { range } = loop;
  const source = outlineOf(node);
  if (!source && (node.type.kind === "output" || !iteratedAs(bare(node.type)))) return undefined;
  const read = (position: Expression): [key: Expression, value: Expression] =>
    source
      ? [member(position, "key", range, scope), source.valueAt(member(position, "at", range, scope))]
      : [position, index(node, position, range, scope)];
  const values: Expression[] = [];
  const body: Loop["body"] = (key, item) => {
    const bound = loop.body(key, source ? source.valueAt(item) : item);
    values.push(bound.value);
    return { ...bound, value: source ? record({ key, at: item }, range) : key };
  };
  const positions = bindLoop(source?.positions ?? node, { ...loop, body }, scope);
  if (!values.some(({ type }) => containsOutput(type))) return undefined;
  return { positions, valueAt: (position) => loop.body(...read(position)).value };
}

/** Returns the outline of a conditional that is an output, if one of its branches is empty. */
export function outlineOfConditional(
  test: Expression,
  branches: readonly [Expression, Expression],
  scope: Scope,
): Outline | undefined {
  const isEmpty = ({ type }: Expression): boolean =>
    (type.kind === "tuple" || type.kind === "object") && !("schema" in type) && partsOf(type).length === 0;
  const [whenTrue, whenFalse] = branches;
  const full = isEmpty(whenFalse) ? whenTrue : isEmpty(whenTrue) ? whenFalse : undefined;
  const outline = full && (outlineOf(full) ?? outlineOfPartial(full, scope));
  if (!outline) return undefined;
  const side = (branch: Expression): Expression => (branch === full ? outline.positions : branch);
  return { ...outline, positions: conditional(test, side(whenTrue), side(whenFalse), test.range, scope) };
}

function outlineOfPartial(node: Expression, scope: Scope): Outline | undefined {
  const { range } = node;
  const over = isPartial(node.type) ? iteratedAs(bare(node.type)) : undefined;
  if (!over) return undefined;
  const body: Loop["body"] = (key) => ({ key: over === "map" ? key : undefined, value: key });
  return {
    positions: bindLoop(node, { valueName: "item", range, body }, scope),
    valueAt: (position) => index(node, position, range, scope),
  };
}

function bindLoop(node: Expression, loop: Loop, scope: Scope): Expression {
  const { keyName = "key", valueName, groups = false, range } = loop;
  const field = (source: Expression, name: string): Expression => member(assertNonNull(source), name, range, scope);
  return withCollection(node, scope, (collection) => {
    const over = iteratedAs(collection.type);
    if (!over) {
      const body: Loop["body"] = (_, entry) => loop.body(field(entry, "key"), field(entry, "value"));
      return bindLoop(entriesOf(collection), { ...loop, valueName: "entry", body }, scope);
    }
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
      bindLoop(entries, { valueName: "entry", groups, range, body }, scope),
    );
  });
}
