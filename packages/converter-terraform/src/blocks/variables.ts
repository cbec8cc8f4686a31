// `variable` blocks, which become config.
import { type Block, build, type Expression, printExpression } from "@purlin/hcl";
import { attributeOf, labelOf, textOf, type Variable, variableOf } from "@purlin/terraform-config";
import type { Type } from "@purlin/terraform-functions";
import { constant, named } from "../expressions/code.js";
import { conform } from "../expressions/conform.js";
import { usesInvoke } from "../expressions/scope.js";
import {
  ANY,
  elementOf,
  isPrimitive,
  join,
  mapParts,
  NONE,
  nullable,
  type Shape,
  shapeOfType,
  shapeOfValue,
  STRING,
  withUnknownType,
} from "../shapes.js";
import { checked, conditionsIn } from "./checks.js";
import type { Context, Declared, ArgumentFacts, Item } from "./context.js";
import { type Setting, settingOf } from "./settings.js";
import { argumentBlock, attributes, logicalName, withComments } from "./syntax.js";

/** Returns the PCL type for a Terraform type. `any` stays `any`. */
function labelFor(type: Type, shape: Shape): string {
  function part(inner: Type, own: Shape = ANY): string {
    const label = labelFor(inner, own);
    return own.isNullable && label !== "any" ? `optional(${label})` : label;
  }
  if ("element" in type) return `${type.kind === "map" ? "map" : "list"}(${part(type.element, elementOf(shape))})`;
  if (type.kind === "tuple")
    return `tuple([${type.items.map((item, at) => part(item, shape.kind === "tuple" ? shape.items[at] : ANY)).join(", ")}])`;
  if (type.kind !== "object") return type.kind;
  const fields = [...type.attributes].map(([name, inner]) => {
    const key = name === "for" ? printExpression(build.literal(name)) : name;
    return `${key} = ${part(inner, shape.kind === "object" ? shape.attributes.get(name) : ANY)}`;
  });
  return `object({${fields.join(", ")}})`;
}

function descriptionOf(block: Block): Expression | undefined {
  const description = textOf(block, "description");
  return description === undefined ? undefined : build.literal(description);
}

function validations(block: Block, { names, scope }: Context): Item[] {
  const checks = conditionsIn(block, "validation");
  return checks.length > 0 ? [build.attribute(names.claim(labelOf(block), "check"), checked(checks, scope))] : [];
}

/** Returns the shape of config as a user may set it: a set is a list, and an optional attribute may be missing. */
function rawShape(declared: Shape, sample: Shape): Shape {
  if (declared.kind === "any") return withUnknownType(sample);
  const isNullable = Boolean(sample.isNullable);
  if (declared.kind === "number" && sample.kind === "number") return sample;
  if (declared.kind !== "object") {
    const raw = mapParts(declared, (part) => rawShape(part, elementOf(sample)));
    return nullable(raw.kind === "set" ? { ...raw, kind: "list" } : raw, isNullable);
  }
  const attributes = [...declared.attributes].map(([name, part]): [string, Shape] => {
    const raw = rawShape(part, sample.kind === "object" ? (sample.attributes.get(name) ?? NONE) : elementOf(sample));
    return [name, declared.defaults?.has(name) ? nullable(raw) : raw];
  });
  return { kind: "object", attributes: new Map(attributes), isSparse: Boolean(declared.defaults?.size), isNullable };
}

function defaultOf({ fallback, nullIn }: Setting): Expression | undefined {
  if (fallback === undefined) return undefined;
  const { code } = constant(fallback);
  if (nullIn === undefined) return code;
  return build.conditional(build.binary(build.call("stack"), "==", build.literal(nullIn)), build.literal(null), code);
}

export function rootVariable(block: Block, context: Context): Declared {
  const { names, reporter, pass } = context;
  const key = labelOf(block);
  const name = names.of(`var.${key}`);
  const variable = variableOf(block, reporter);
  const given = [pass.values.get(key), pass.stack?.values.get(key)].filter((value) => (value ?? null) !== null);
  const setting = settingOf(variable, key, pass);
  const { fallback, nullIn } = setting;
  if (variable.isSecret && given.length > 0)
    reporter.warn(
      block.typeRange,
      `the value of "${key}" is sensitive, and was not copied`,
      `Run \`purlin config set --secret ${key}\` in the new project.`,
    );
  const sample = join(
    [fallback, ...given, nullIn === undefined ? undefined : null].flatMap((value) =>
      value === undefined ? [] : shapeOfValue(value),
    ),
  );
  const type = variable.type.kind === "any" && isPrimitive(sample) ? ({ kind: sample.kind } as Type) : variable.type;
  const isText = type.kind === "any" && sample.kind === "none";
  const declared = shapeOfType(type);
  const raw = isText ? nullable(STRING, fallback === null) : rawShape(declared, sample);
  const needsNoConversion = !isText && conform(named(name, raw), declared).code.kind === "variable";
  const config = named(needsNoConversion ? name : names.claim(key, "given"), raw);
  const made = isText ? { code: parsedIfStructured(config.code), shape: ANY } : conform(config, declared);
  const configName = config.code.kind === "variable" ? config.code.name : name;
  const fields = {
    description: descriptionOf(block),
    default: defaultOf(setting),
    secret: variable.isSecret && build.literal(true),
  };
  return {
    value: named(name, made.shape),
    isEventual: variable.isSecret || usesInvoke(made.code),
    items: () => [
      withComments(
        build.block(
          "config",
          [configName, isText ? "string" : labelFor(type, raw)],
          [...logicalName(configName, key), ...attributes(fields)],
        ),
        block,
      ),
      ...(needsNoConversion ? [] : [build.attribute(name, made.code)]),
      ...validations(block, context),
    ],
  };
}

/**
 * Reads config that has no type and no sample value: a JSON object or list is parsed, and anything else is a string.
 */
function parsedIfStructured(text: Expression): Expression {
  const parsed = build.call("fromJSON", text);
  return build.call("try", build.call("merge", parsed), build.call("concat", parsed), text);
}

/**
 * Whether the component declares the default. PCL replaces null with it, so where Terraform keeps null, callers pass
 * it.
 */
export function hasOwnDefault({ fallback, takesNull }: Variable, given: ArgumentFacts | undefined): boolean {
  return fallback !== undefined && fallback !== null && !(takesNull && given?.mayBeNull);
}

/** Returns what a caller converts its argument to. The module itself fills in optional attributes and sorts sets. */
export function argumentShape(type: Type, converted: Shape): Shape {
  if ("element" in type && "element" in converted)
    return { kind: type.kind === "map" ? "map" : "list", element: argumentShape(type.element, converted.element) };
  if (type.kind === "tuple" && converted.kind === "tuple")
    return { kind: "tuple", items: type.items.map((item, at) => argumentShape(item, converted.items[at] ?? ANY)) };
  if (type.kind !== "object" || converted.kind !== "object") return converted;
  const parts = [...type.attributes].map(
    ([name, part]) => [name, argumentShape(part, converted.attributes.get(name) ?? ANY)] as const,
  );
  return { kind: "object", attributes: new Map(parts), isSparse: Boolean(type.defaults?.size) };
}

/**
 * Returns what a module may assume of an argument: its declared type, and which parts are null. The component's
 * signature says both, so a call that is edited later cannot pass something that the module would ignore.
 */
export function sampleOf(type: Type, given: Shape): Shape {
  if (type.kind !== "any") return rawShape(shapeOfType(type), given);
  return isPrimitive(given) || given.kind === "none" ? given : withUnknownType(given);
}

export function moduleVariable(block: Block, context: Context): Declared {
  const { names, reporter, pass, module } = context;
  const label = labelOf(block);
  const name = names.of(`var.${label}`);
  const variable = variableOf(block, reporter);
  const given = pass.callsOf(module).variables.get(label);
  const { fallback } = variable;
  const byDefault = hasOwnDefault(variable, given) ? constant(fallback ?? null) : undefined;
  const seen = join([
    given?.shape ?? NONE,
    fallback === undefined ? NONE : sampleOf(variable.type, shapeOfValue(fallback)),
  ]);
  // A variable without a type is taken to be of the one primitive type that it is given.
  const type = !attributeOf(block, "type") && isPrimitive(seen) ? ({ kind: seen.kind } as Type) : variable.type;
  const mayBeNull = !byDefault && (fallback === null || given?.mayBeNull === true);
  const raw = nullable(rawShape(shapeOfType(type), seen), type.kind === "any" || mayBeNull);
  const made = conform(named(name, raw), shapeOfType(type, raw));
  const value = made.code.kind === "variable" ? name : names.claim(label, "value");
  const isEventual = variable.isSecret || given?.isEventual === true || usesInvoke(made.code);
  const fields = {
    description: descriptionOf(block),
    default: byDefault?.code,
    nullable: mayBeNull && build.literal(true),
    secret: variable.isSecret && build.literal(true),
    plain: isEventual && pass.graph.decidesInstances(module, `var.${label}`) && build.literal(true),
  };
  return {
    value: named(value, made.shape),
    isEventual,
    items: () => [
      withComments(argumentBlock(name, labelFor(type, raw), fields), block),
      ...(value === name ? [] : [build.attribute(value, made.code)]),
      ...validations(block, context),
    ],
  };
}
