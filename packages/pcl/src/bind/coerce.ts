// Checks a value against the type that is expected of it, and converts it where HCL would.
import type { Range } from "@purlin/hcl";
import type { Property } from "@purlin/schema";
import {
  apply,
  asOutput,
  failureIfNull,
  isInvalid,
  keyOf,
  lift,
  literal,
  object,
  assertNonNull,
  tuple,
  withParts,
} from "../build.js";
import type { Expression, ExpressionOf, Input } from "../model/expression.js";
import type { Type } from "../model/type.js";
import { propertyTypes } from "../schema-types.js";
import {
  bare,
  BOOL,
  describeType,
  elementOf,
  hasParts,
  isPartial,
  listOf,
  mapOf,
  NULL,
  optionalOf,
  outputLike,
  outputWithParts,
  primitiveOf,
  resolved,
} from "../types.js";
import { assignability } from "./assignability.js";
import { expandElements } from "./elements.js";
import { partialMap, withBranches } from "./partial.js";
import { applyToParts, typeOfParts } from "./parts.js";
import { Reporter } from "./reporter.js";

export function coerce(node: Expression, wanted: Type, reporter: Reporter): Expression {
  const target = bare(wanted);
  if (isInvalid(node)) return node;
  if (node.type.kind === "output" && target.isPlain)
    return reporter.error(node.range, "this is an output, and a plain value is needed");
  if (target.kind === "dynamic") return { ...node, target };
  if (target.kind === "union") return toUnion(node, wanted, target.members, reporter);
  const made = coerceParts(node, wanted, reporter) ?? convert(node, wanted, reporter);
  return { ...made, target };
}

/** Coerces an expression part by part, so that errors point at the part. Undefined if it has no parts to coerce. */
function coerceParts(node: Expression, wanted: Type, reporter: Reporter): Expression | undefined {
  const target = bare(wanted);
  const inner = (part: Expression, type = wanted): Expression => coerce(part, type, reporter);
  switch (node.kind) {
    case "literal":
      return node.value === null ? node : primitiveOf(target) && toLiteral(node, target, reporter);
    case "tuple":
      if (target.kind !== "list" && (target.kind !== "tuple" || target.items.length !== node.items.length)) return;
      return {
        ...node,
        ...tuple(
          node.items.map((item, at) => {
            const type = target.kind === "tuple" ? target.items[at] : elementOf(target);
            return { ...item, value: inner(item.value, type) };
          }),
          node.range,
        ),
      };
    case "object":
      return toObject(node, target, reporter);
    case "conditional": {
      if (node.type.kind === "output")
        return {
          ...node,
          whenTrue: inner(node.whenTrue),
          whenFalse: inner(node.whenFalse),
          type: outputLike(wanted, [node.type]),
        };
      const whenTrue = inner(node.whenTrue);
      const whenFalse = inner(node.whenFalse);
      if (isPartial(node.type)) return withBranches(node, whenTrue, whenFalse);
      const mayBeNull = [whenTrue, whenFalse].some(({ type }) => type.kind === "null" || type.kind === "optional");
      return { ...node, whenTrue, whenFalse, type: mayBeNull ? optionalOf(target) : target };
    }
    case "for": {
      if (target.kind !== (node.key ? "map" : "list") || node.groups) return undefined;
      const value = inner(node.value, elementOf(target));
      return { ...node, value, type: (node.key ? mapOf : listOf)(value.type) };
    }
    case "builtin": {
      // Converting the result would repeat the whole call for each property, at each level of nesting.
      const [list] = node.args;
      const isBlock = node.name === "singleOrNone" && target.kind === "object";
      if (!list || !isBlock || assignability(resolved(node.type), target) === "same") return undefined;
      const items = inner(list, listOf(target));
      const made = { ...node, args: [items], type: optionalOf(elementOf(items.type)) };
      return wanted.kind === "optional" ? made : assertNonNull(made);
    }
    case "apply":
      return apply(node.inputs, inner(node.body));
    case "output":
      return (hasParts(node.type) ? withParts : asOutput)(inner(node.value));
    default:
      return undefined;
  }
}

function toLiteral(node: ExpressionOf<"literal">, target: Type, reporter: Reporter): Expression {
  const value = convertPrimitive(node.value, target);
  if (value === undefined) return mismatch(node, target, reporter);
  const allowed = target.kind === "enum" ? target.schema.values.map((each) => each.value) : [value];
  if (allowed.includes(value)) return literal(value, node.range);
  const message = `this is not a value of ${describeType(target)}`;
  return reporter.error(node.range, message, `It has ${allowed.slice(0, 20).map(quoted).join(", ")}.`);
}

const quoted = (value: unknown): string => JSON.stringify(value);

function convertPrimitive(value: unknown, target: Type): boolean | number | string | undefined {
  const text = String(value);
  const kind = primitiveOf(target);
  if (kind === "string") return text;
  if (kind === "bool" && (value === "1" || value === "0")) return value === "1";
  if (kind === "bool") return text === "true" || text === "false" ? text === "true" : undefined;
  const number = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : NaN;
  return (kind === "int" ? Number.isInteger : Number.isFinite)(number) ? number : undefined;
}

function toObject(node: ExpressionOf<"object">, target: Type, reporter: Reporter): Expression | undefined {
  const { range, dangling } = node;
  const remade = (entries: ExpressionOf<"object">["entries"]): Expression => ({
    ...object(entries, range),
    ...(dangling && { dangling }),
  });
  if (target.kind === "map" && node.type.kind === "map" && isPartial(node.type)) {
    const entries = node.entries.map((entry) => ({ ...entry, value: coerce(entry.value, target.element, reporter) }));
    return partialMap(entries, range);
  }
  if (target.kind === "map")
    return remade(node.entries.map((entry) => ({ ...entry, value: coerce(entry.value, target.element, reporter) })));
  if (target.kind !== "object" || node.type.kind !== "object") return undefined;
  const given = node.entries.map((entry) => ({ ...entry, name: keyOf(entry) ?? "", nameRange: entry.key.range }));
  const declared = target.schema?.kind === "object" ? target.schema.properties : target.properties;
  const inputs = checkInputs(given, declared, describeType(target), range, reporter);
  return remade(inputs.map(({ name, ...rest }) => ({ ...rest, key: literal(name, range) })));
}

export interface GivenInput extends Input {
  readonly nameRange: Range;
}

/** Checks inputs against their declarations, and coerces them. A null input counts as not set. */
export function checkInputs(
  given: readonly GivenInput[],
  declared: readonly Property[] | ReadonlyMap<string, Type>,
  owner: string,
  range: Range,
  reporter: Reporter,
): Input[] {
  const types = "get" in declared ? declared : propertyTypes(declared);
  const properties = new Map("get" in declared ? [] : declared.map((property) => [property.name, property]));
  const kept = given.filter(({ value, name }) => !(value.type.kind === "null" && properties.has(name)));
  const names = new Set(kept.map(({ name }) => name));
  const missing = [...types].filter(([name, type]) => {
    const property = properties.get(name);
    if (!property) return !names.has(name) && type.kind !== "optional";
    return !names.has(name) && property.required && property.constant === undefined && !property.default;
  });
  // If there is an unknown input, it is probably a misspelling of the missing one, so only that is reported.
  if (missing.length > 0 && kept.every(({ name }) => types.has(name))) {
    const message = `${owner} needs ${missing.map(([name]) => quoted(name)).join(", ")}`;
    reporter.add({ severity: reporter.isStrict ? "error" : "warning", message, range });
  }
  return kept.flatMap(({ nameRange, ...input }) => {
    const { name, value } = input;
    const type = types.get(name);
    const constant = properties.get(name)?.constant;
    if (!type) reporter.unknown(nameRange, `${owner} has no input "${name}"`, name, types.keys());
    if (constant !== undefined && value.kind === "literal" && value.value !== constant)
      reporter.error(value.range, `"${name}" can only be ${quoted(constant)}`);
    return type ? [{ ...input, value: coerce(value, type, reporter) }] : [];
  });
}

/** Coerces to the best member of a union. Members that need no conversion are tried first. */
function toUnion(node: Expression, wanted: Type, members: readonly Type[], reporter: Reporter): Expression {
  const own = bare(resolved(node.type));
  if (own.kind === "dynamic" || own.kind === "union" || own.kind === "null") return { ...node, target: bare(wanted) };
  // An SDK types a union that has `any` as `any`, and so takes an object's keys as they are written.
  const preference = ({ kind }: Type): number => (kind === "enum" ? 0 : kind === "dynamic" ? 1 : 2);
  const rank = (member: Type): number => (assignability(own, member) === "same" ? 0 : 3) + preference(member);
  const attempts = [...members]
    .sort((a, b) => rank(a) - rank(b))
    .filter((member) => assignability(own, member, 0) !== "none" && hasConstantsOf(node, member));
  let nearest: Reporter | undefined;
  for (const member of attempts) {
    const trial = new Reporter(true);
    const made = coerce(node, wanted.kind === "optional" ? optionalOf(member) : member, trial);
    if (trial.diagnostics.length === 0) return made;
    if (!nearest || trial.diagnostics.length < nearest.diagnostics.length) nearest = trial;
  }
  for (const diagnostic of nearest?.diagnostics ?? []) reporter.add(diagnostic);
  return nearest ? node : mismatch(node, wanted, reporter);
}

/** Whether an object literal agrees with a member's constant properties, which rules out most members cheaply. */
function hasConstantsOf(node: Expression, member: Type): boolean {
  if (node.kind !== "object" || member.kind !== "object" || member.schema?.kind !== "object") return true;
  return member.schema.properties.every(({ name, constant }) => {
    const value = constant === undefined ? undefined : node.entries.find((entry) => keyOf(entry) === name)?.value;
    return value?.kind !== "literal" || value.value === constant;
  });
}

/** Coerces a value of which only the type is known. */
function convert(node: Expression, wanted: Type, reporter: Reporter): Expression {
  const own = resolved(node.type);
  const target = bare(wanted);
  const fit = assignability(own, target);
  if (fit === "none") return mismatch(node, target, reporter);
  const losesNull = own.kind === "optional" && wanted.kind !== "optional";
  if (fit === "same" && !losesNull) return node;
  if (hasParts(node.type) && fit === "same") return { ...node, type: outputWithParts(bare(own)) };
  if (hasParts(node.type) && (target.kind === "list" || target.kind === "map"))
    return applyToParts(node, typeOfParts(node.type), (value) => convert(value, wanted, reporter));
  if (node.type.kind === "output") return lift([node], (value) => convert(value, wanted, reporter));
  if (losesNull) return convert(assertNonNull(node), wanted, reporter);
  const { range } = node;
  if (own.kind === "optional") {
    const nothing = literal(null, range);
    const condition: Expression = { kind: "binary", operator: "==", left: node, right: nothing, type: BOOL, range };
    const whenFalse = convert(assertNonNull(node), target, reporter);
    return { kind: "conditional", condition, whenTrue: nothing, whenFalse, type: optionalOf(whenFalse.type), range };
  }
  const primitive = primitiveOf(target);
  if (primitive) return { kind: "convert", value: node, type: { kind: primitive }, range };
  return coerce(expandElements(node), wanted, reporter);
}

function mismatch(node: Expression, target: Type, reporter: Reporter): Expression {
  const found = node.type === NULL ? "null" : `of the type ${describeType(node.type)}`;
  return reporter.error(node.range, `this is ${found}, and ${describeType(target)} is needed`);
}

/** Coerces an operand. Unlike `coerce`, it rejects null, and converts a dynamic value at run time. */
export function coerceOperand(node: Expression, target: Type, reporter: Reporter): Expression {
  const failure = failureIfNull(node);
  if (failure) return coerceOperand(failure, target, reporter);
  if (node.type.kind === "null") return mismatch(node, target, reporter);
  const { kind } = bare(node.type);
  if (!primitiveOf(target) || isInvalid(node) || (kind !== "dynamic" && kind !== "union"))
    return coerce(node, target, reporter);
  return lift([node], (value) => ({ kind: "convert", value, type: target, range: node.range }));
}
