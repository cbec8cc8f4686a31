// Binds property accesses and indexes.
import type { Range } from "@purlin/hcl";
import {
  builtin,
  failureIfNull,
  invalid,
  isInvalid,
  keyOf,
  lift,
  literal,
  liftNonNull,
  assertNonNull,
  parameter,
  reference,
} from "../build.js";
import type { Expression, Iterated } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { resourceMember } from "../schema-types.js";
import {
  bare,
  describeType,
  DYNAMIC,
  elementOf,
  containsOutput,
  hasParts,
  INT,
  listOf,
  objectOf,
  optionalOf,
  outputOf,
  resolved,
  STRING,
} from "../types.js";
import { coerceOperand } from "./coerce.js";
import { expandElements } from "./elements.js";
import { withEqualElements } from "./partial.js";
import { applyToParts, partOfOutput, typeOfParts } from "./parts.js";
import type { Scope } from "./scope.js";

export function member(from: Expression, name: string, range: Range, scope: Scope): Expression {
  if (isInvalid(from)) return from;
  const failure = failureIfNull(from);
  if (failure) return failure;
  if (hasParts(from.type)) return memberOfParts(from, name, range, scope);
  if (from.type.kind === "output") return lift([from], (value) => member(value, name, range, scope));
  const inner = from.type.kind === "optional" ? from.type.element : undefined;
  // A member that is an output cannot be null in its place.
  const keepsNull = inner?.kind === "object" && inner.properties.get(name)?.kind !== "output" && !scope.isChecked;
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
      const { outputs, plainOutputs } = type.program;
      const own = outputs.get(name) ?? resourceMember(undefined, name);
      return found(own && (plainOutputs.has(name) ? own : outputOf(own)), () => outputs.keys());
    }
    case "map":
    case "dynamic":
    case "union":
      return index(source, literal(name, range), range, scope);
    default:
      if (scope.isChecked) return missingKeyFailure(name, range);
      return scope.reporter.error(range, `${describeType(type)} has no properties`);
  }
}

function memberOfParts(from: Expression, name: string, range: Range, scope: Scope): Expression {
  const type = bare(from.type);
  if (type.kind !== "object") return index(from, literal(name, range), range, scope);
  // This reports a wrong name, and gives the member's type.
  const whole = member(reference(parameter(name, resolved(from.type)), range), name, range, scope);
  if (whole.kind !== "member") return whole;
  const fields = objectOf([[name, { kind: "optional", element: DYNAMIC }]]);
  const holder = whole.source.type.kind === "optional" ? optionalOf(fields) : fields;
  return partOfOutput(from, holder, whole.type, (source) => ({ ...whole, source, type: DYNAMIC }));
}

/** Returns an expression that fails at run time, so that the enclosing `try` moves on to its next alternative. */
function missingKeyFailure(name: string, range: Range): Expression {
  return builtin("notImplemented", [literal(`there is no "${name}"`, range)], DYNAMIC, range);
}

export function index(from: Expression, given: Expression, range: Range, scope: Scope): Expression {
  const { reporter, isChecked } = scope;
  if (isInvalid(from) || isInvalid(given)) return invalid(range);
  if (given.type.kind === "output" && from.type.kind === "output" && !hasParts(from.type))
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
  if (hasParts(from.type)) {
    const { kind } = bare(from.type);
    if (kind === "dynamic") return partOfOutput(from, DYNAMIC, DYNAMIC, (it) => index(it, given, range, scope));
    if (kind === "object" && given.kind === "literal") return member(from, String(given.value), range, scope);
    return applyToParts(from, typeOfParts(from.type), (it) => index(it, given, range, scope));
  }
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

/**
 * Calls `make` with `node` as a collection whose elements have one type, inside an `apply` if it contains outputs.
 * `assumed` is what the caller takes a value of unknown type for.
 */
export function withCollection(
  node: Expression,
  scope: Scope,
  make: (collection: Expression) => Expression,
  assumed?: Iterated,
): Expression {
  const parts = hasParts(node.type) && (scope.keepsPlain || assumed) ? typeOfParts(node.type, assumed) : DYNAMIC;
  if (parts !== DYNAMIC) return applyToParts(node, parts, (value) => make(assertNonNull(value)));
  return liftNonNull(failureIfNull(node) ?? node, (value) => {
    const { type } = value;
    if (isInvalid(value) || ["list", "map", "dynamic", "union"].includes(type.kind)) return make(value);
    if (type.kind !== "tuple" && type.kind !== "object")
      return scope.reporter.error(
        node.range,
        `this is of the type ${describeType(type)}, and a list or a map is needed`,
      );
    if (type.kind === "object" && type.schema) return make(expandElements(value));
    if (!containsOutput(type)) return make(value);
    return scope.keepsPlain ? make(withEqualElements(value)) : lift([value], make);
  });
}

export function iteratedAs({ kind }: Type): Iterated | undefined {
  return kind === "list" || kind === "tuple" ? "list" : kind === "map" || kind === "object" ? "map" : undefined;
}

export function entriesOf(collection: Expression, element = elementOf(collection.type)): Expression {
  const over = iteratedAs(collection.type);
  const entry = objectOf([
    ["key", over === "list" ? INT : over === "map" ? STRING : DYNAMIC],
    ["value", element],
  ]);
  return builtin("entries", [collection], listOf(entry), collection.range);
}
