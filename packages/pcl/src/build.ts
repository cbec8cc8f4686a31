// Builds bound expressions, and wraps operations on outputs in `apply`.
import type { Range } from "@purlin/hcl";
import type { ApplyInput, BuiltinName, Entry, Expression, Item, Variable } from "./model/expression.js";
import type { Type } from "./model/type.js";
import {
  BOOL,
  commonType,
  DYNAMIC,
  containsOutput,
  INT,
  isPartial,
  mapOf,
  NULL,
  NUMBER,
  objectOf,
  outputOf,
  outputWithParts,
  resolved,
  STRING,
} from "./types.js";
import { mapChildren } from "./walk.js";

export function literal(value: null | boolean | number | string, range: Range): Expression {
  const number = Number.isSafeInteger(value) ? INT : NUMBER;
  const type = value === null ? NULL : typeof value === "boolean" ? BOOL : typeof value === "string" ? STRING : number;
  return { kind: "literal", value, type, range };
}

/** A placeholder for an expression with a reported error. It is accepted anywhere, so it causes no further errors. */
export function invalid(range: Range): Expression {
  return { kind: "builtin", name: "notImplemented", args: [], expandsFinal: false, type: DYNAMIC, range };
}

/**
 * Returns code that fails in place of a variable or a member that is always null, and undefined for any other value.
 * Using one is not refused, since a condition may test it first.
 */
export function failureIfNull({ kind, type, range }: Expression): Expression | undefined {
  if (type.kind !== "null" || kind === "literal") return undefined;
  return builtin("notImplemented", [literal("this is null, and a value is needed", range)], DYNAMIC, range);
}

export function isInvalid(node: Expression): boolean {
  return node.kind === "builtin" && node.name === "notImplemented" && node.args.length === 0;
}

export function parameter(name: string, type: Type): Variable {
  return { kind: "parameter", name, type };
}

export function reference(variable: Variable, range: Range): Expression {
  return { kind: "reference", variable, type: variable.type, range };
}

export function builtin(name: BuiltinName, args: readonly Expression[], type: Type, range: Range): Expression {
  return { kind: "builtin", name, args, expandsFinal: false, type, range };
}

export function tuple(items: readonly Item[], range: Range): Expression & { kind: "tuple" } {
  return { kind: "tuple", items, type: { kind: "tuple", items: items.map(({ value }) => value.type) }, range };
}

export function keyOf({ key }: Entry): string | undefined {
  return key.kind === "literal" && typeof key.value === "string" ? key.value : undefined;
}

/** Builds an object, or a map if a key is computed. The keys must not be outputs. */
export function object(entries: readonly Entry[], range: Range): Expression {
  if (entries.every((entry) => keyOf(entry) !== undefined))
    return { kind: "object", entries, type: objectOf(entries.map((it) => [keyOf(it) ?? "", it.value.type])), range };
  return lift(
    entries.map(({ value }) => value),
    (...values) => ({
      kind: "object",
      range,
      type: mapOf(commonType(values.map(({ type }) => type))),
      entries: entries.map((entry, at) => ({ ...entry, value: values[at] ?? entry.value })),
    }),
  );
}

export function record(fields: Readonly<Record<string, Expression>>, range: Range): Expression {
  return object(
    Object.entries(fields).map(([key, value]) => ({ key: literal(key, range), value })),
    range,
  );
}

export function asOutput(value: Expression): Expression {
  return value.type.kind === "output"
    ? value
    : { kind: "output", value, type: outputOf(value.type), range: value.range };
}

/** Like `asOutput`, but the keys of a collection stay known when an output in it is not. */
export function withParts(value: Expression): Expression {
  return isPartial(value.type) ? { ...asOutput(value), type: outputWithParts(value.type) } : asOutput(value);
}

/** Asserts that an optional value is not null. The value must not be an output. */
export function assertNonNull(value: Expression): Expression {
  if (value.type.kind !== "optional") return value;
  if (value.kind === "member" && value.source.type.kind === "optional") {
    const source = assertNonNull(value.source);
    const type = (source.type.kind === "object" && source.type.properties.get(value.name)) || value.type;
    return assertNonNull({ ...value, source, type });
  }
  return { kind: "nonNull", value, type: value.type.element, range: value.range };
}

export function apply(inputs: readonly ApplyInput[], result: Expression): Expression {
  const [only, second] = inputs;
  if (!only) return result;
  if (!second && result.kind === "reference" && result.variable === only.variable)
    return { ...only.value, ...(result.target && { target: result.target }) };
  const body = containsOutput(result.type) ? (only.isShallow ? withParts : asOutput)(result) : result;
  return { kind: "apply", inputs, body, type: outputOf(body.type), range: result.range };
}

/** Calls `make` with the resolved values of the operands, and wraps its result in one `apply` over their outputs. */
export function lift<const T extends readonly Expression[]>(
  operands: T,
  make: (...values: { -readonly [K in keyof T]: Expression }) => Expression,
): Expression {
  const inputs = new Map<Variable, ApplyInput>();
  function open(node: Expression): Expression {
    if (!containsOutput(node.type)) return node;
    if (node.kind === "output") return open(node.value);
    if (node.kind === "tuple" || node.kind === "object")
      return { ...mapChildren(node, open), type: resolved(node.type) };
    if (node.kind === "apply" && node.body.type.kind !== "output" && !node.inputs[0]?.isShallow) {
      for (const input of node.inputs) inputs.set(input.variable, input);
      return node.body;
    }
    const variable = parameterFor(node);
    inputs.set(variable, { variable, value: asOutput(node) });
    return reference(variable, node.range);
  }
  const values = operands.map(open) as Parameters<typeof make>;
  return apply([...inputs.values()], make(...values));
}

const parameters = new WeakMap<Variable, Map<string, Variable>>();

/**
 * Returns the `apply` parameter for an output. The same variable or property always gets the same one, so that an
 * `apply` lists it only once.
 */
function parameterFor(node: Expression): Variable {
  const [root, member] = node.kind === "member" ? [node.source, node.name] : [node, ""];
  const fallback = node.kind === "invoke" || node.kind === "call" ? "result" : "value";
  const made = parameter(member || (node.kind === "reference" ? node.variable.name : fallback), resolved(node.type));
  if (root.kind !== "reference") return made;
  const known = parameters.get(root.variable) ?? new Map<string, Variable>();
  parameters.set(root.variable, known);
  if (!known.has(member)) known.set(member, made);
  return known.get(member) ?? made;
}

/** Calls `make` with a value that is neither null nor an output. Unlike `lift`, it leaves nested outputs unresolved. */
export function liftNonNull(node: Expression, make: (value: Expression) => Expression): Expression {
  return node.type.kind === "output" ? lift([node], (value) => make(assertNonNull(value))) : make(assertNonNull(node));
}
