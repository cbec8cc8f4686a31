// Binds property accesses, indexes and loops.
import type { Range } from "@purlin/hcl";
import {
  builtin,
  invalid,
  isInvalid,
  keyOf,
  lift,
  literal,
  liftNonNull,
  parameter,
  assertNonNull,
  record,
  reference,
} from "../build.js";
import type { Expression, Iterated, Variable } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { resourceMember } from "../schema-types.js";
import {
  BOOL,
  describeType,
  DYNAMIC,
  elementOf,
  containsOutput,
  INT,
  listOf,
  mapOf,
  objectOf,
  optionalOf,
  outputOf,
  STRING,
} from "../types.js";
import { variablesIn } from "../walk.js";
import { coerceOperand, expandElements } from "./coerce.js";
import { conditional } from "./operators.js";
import type { Scope } from "./scope.js";

export function member(from: Expression, name: string, range: Range, scope: Scope): Expression {
  if (isInvalid(from)) return from;
  if (from.type.kind === "output") return lift([from], (value) => member(value, name, range, scope));
  const keepsNull = from.type.kind === "optional" && from.type.element.kind === "object" && !scope.isChecked;
  const source = keepsNull ? from : assertNonNull(from);
  const type = source.type.kind === "optional" ? source.type.element : source.type;
  const found = (own: Type | undefined, names: () => Iterable<string>): Expression =>
    own
      ? { kind: "member", source, name, type: keepsNull ? optionalOf(own) : own, range }
      : scope.reporter.unknown(range, `${describeType(type)} has no property "${name}"`, name, names());
  switch (type.kind) {
    case "object": {
      const written = source.kind === "object" && source.entries.findLast((entry) => keyOf(entry) === name);
      if (written) return written.value;
      if (scope.isChecked && !type.properties.has(name)) return missingKeyFailure(name, range);
      return found(type.properties.get(name), () => type.properties.keys());
    }
    case "resource": {
      const own = resourceMember(type.schema, name);
      return found(own && outputOf(own), () => ["id", "urn", ...(type.schema?.outputs.map((it) => it.name) ?? [])]);
    }
    case "component": {
      const { outputs } = type.program;
      const own = outputs.get(name) ?? resourceMember(undefined, name);
      return found(own && outputOf(own), () => outputs.keys());
    }
    case "map":
    case "dynamic":
    case "union":
      return index(source, literal(name, range), range, scope);
    default:
      return scope.reporter.error(range, `${describeType(type)} has no properties`);
  }
}

/** Returns an expression that fails at run time, so that the enclosing `try` moves on to its next alternative. */
function missingKeyFailure(name: string, range: Range): Expression {
  return builtin("notImplemented", [literal(`there is no "${name}"`, range)], DYNAMIC, range);
}

export function index(from: Expression, given: Expression, range: Range, scope: Scope): Expression {
  const { reporter, isChecked } = scope;
  if (isInvalid(from) || isInvalid(given)) return invalid(range);
  if (given.type.kind === "output" && from.type.kind === "output")
    return lift([from, given], (source, key) => index(source, key, range, scope));
  if (given.type.kind === "output") return lift([given], (key) => index(from, key, range, scope));
  const made = (source: Expression, key: Expression, type: Type): Expression => ({
    kind: "index",
    source,
    key,
    isChecked,
    type,
    range,
  });
  return liftNonNull(from, (source) => {
    const { type } = source;
    if (type.kind === "dynamic" || type.kind === "union") return made(source, assertNonNull(given), DYNAMIC);
    const isList = type.kind === "list" || type.kind === "tuple";
    const key = coerceOperand(given, isList ? INT : STRING, reporter);
    if (key.kind === "literal" && ["object", "resource", "component"].includes(type.kind))
      return member(source, String(key.value), range, scope);
    if (key.kind === "literal" && type.kind === "tuple") {
      const item = type.items[Number(key.value)];
      if (item) return made(source, key, item);
      if (isChecked) return missingKeyFailure(String(key.value), range);
      return reporter.error(key.range, `a list of ${type.items.length} has no item ${key.value}`);
    }
    if (key.kind === "literal" && isList && Number(key.value) < 0 && !isChecked)
      return reporter.error(key.range, "an index cannot be negative");
    return withCollection(source, scope, (collection) => made(collection, key, elementOf(collection.type)));
  });
}

/** Calls `make` with `node` as a collection whose elements have one type, inside an `apply` if it contains outputs. */
export function withCollection(
  node: Expression,
  scope: Scope,
  make: (collection: Expression) => Expression,
): Expression {
  return liftNonNull(node, (value) => {
    const { type } = value;
    if (isInvalid(value) || ["list", "map", "dynamic", "union"].includes(type.kind)) return make(value);
    if (type.kind !== "tuple" && type.kind !== "object")
      return scope.reporter.error(
        node.range,
        `this is of the type ${describeType(type)}, and a list or a map is needed`,
      );
    if (type.kind === "object" && type.schema) return make(expandElements(value));
    return containsOutput(type) ? lift([value], make) : make(value);
  });
}

export function iteratedAs({ kind }: Type): Iterated | undefined {
  return kind === "list" || kind === "tuple" ? "list" : kind === "map" || kind === "object" ? "map" : undefined;
}

export function entriesOf(collection: Expression): Expression {
  const over = iteratedAs(collection.type);
  const entry = objectOf([
    ["key", over === "list" ? INT : over === "map" ? STRING : DYNAMIC],
    ["value", elementOf(collection.type)],
  ]);
  return builtin("entries", [collection], listOf(entry), collection.range);
}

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
  return withCollection(node, scope, (collection) => {
    const over = iteratedAs(collection.type);
    if (!over) {
      const body: Loop["body"] = (_, entry) => loop.body(field(entry, "key"), field(entry, "value"));
      return iterate(entriesOf(collection), { ...loop, valueName: "entry", body }, scope);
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
      iterate(entries, { valueName: "entry", groups, range, body }, scope),
    );
  });
}
