// `variable` blocks, which become config.
import { type Block, build, type Expression, printExpression, type Value } from "@purlin/hcl";
import { labelOf, textOf, type Variable, variableOf } from "@purlin/terraform-config";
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
} from "../shapes.js";
import { checked, conditionsIn } from "./checks.js";
import type { Context, Declared, ArgumentFacts, Item } from "./context.js";
import { attributes, type Fields, logicalName, withComments } from "./syntax.js";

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

function configBlock(
  name: string,
  label: string,
  block: Block,
  variable: Variable,
  fields: Fields,
  first: Item[] = [],
): Item {
  const description = textOf(block, "description");
  const secret = variable.isSecret && build.literal(true);
  const rest = attributes({ description: description !== undefined && build.literal(description), ...fields, secret });
  return withComments(build.block("config", [name, label], [...first, ...rest]), block);
}

function validations(block: Block, { names, scope }: Context): Item[] {
  const checks = conditionsIn(block, "validation");
  return checks.length > 0 ? [build.attribute(names.claim(labelOf(block), "check"), checked(checks, scope))] : [];
}

/** Returns the shape of config as a user may set it: a set is a list, and an optional attribute may be missing. */
function rawShape(declared: Shape, sample: Shape): Shape {
  const isNullable = declared.kind === "any" || Boolean(sample.isNullable);
  if (declared.kind === "number" && sample.kind === "number") return sample;
  if (declared.kind !== "object") {
    const raw = mapParts(declared, (part) => rawShape(part, elementOf(sample)));
    return nullable(raw.kind === "set" ? { ...raw, kind: "list" } : raw, isNullable);
  }
  const attributes = [...declared.attributes].map(([name, part]): [string, Shape] => {
    const raw = rawShape(part, (sample.kind === "object" && sample.attributes.get(name)) || NONE);
    return [name, declared.defaults?.has(name) ? nullable(raw) : raw];
  });
  return { kind: "object", attributes: new Map(attributes), isSparse: Boolean(declared.defaults?.size), isNullable };
}

/** Returns a root variable's default in the program, and whether the project file gets a value for it. */
export function settingOf(
  variable: Variable,
  given: Value | undefined,
): { fallback: Value | undefined; isSet: boolean } {
  if (given === null && variable.takesNull) return { fallback: null, isSet: false };
  if (given === undefined || given === null) return { fallback: variable.fallback, isSet: false };
  // A secret's value is not copied. Drop its default too, so that it cannot be deployed in place of that value.
  return variable.isSecret ? { fallback: undefined, isSet: false } : { fallback: variable.fallback, isSet: true };
}

export function rootVariable(block: Block, context: Context): Declared {
  const { names, reporter, pass } = context;
  const key = labelOf(block);
  const name = names.of(`var.${key}`);
  const variable = variableOf(block, reporter);
  const given = pass.values.get(key);
  const { fallback } = settingOf(variable, given);
  if (variable.isSecret && (given ?? null) !== null)
    reporter.warn(
      block.typeRange,
      `the value of "${key}" is sensitive, and was not copied`,
      `Run \`purlin config set --secret ${key}\` in the new project.`,
    );
  const sample = join(
    [fallback, given ?? undefined].flatMap((value) => (value === undefined ? [] : shapeOfValue(value))),
  );
  const type = variable.type.kind === "any" && isPrimitive(sample) ? ({ kind: sample.kind } as Type) : variable.type;
  const isText = type.kind === "any" && sample.kind === "none";
  const declared = shapeOfType(type);
  const raw = isText ? nullable(STRING, fallback === null) : rawShape(declared, sample);
  const needsNoConversion = !isText && conform(named(name, raw), declared).code.kind === "variable";
  const config = named(needsNoConversion ? name : names.claim(key, "given"), raw);
  const made = isText ? { code: parsedIfStructured(config.code), shape: ANY } : conform(config, declared);
  const configName = config.code.kind === "variable" ? config.code.name : name;
  const fields = { default: fallback !== undefined && constant(fallback).code };
  return {
    value: named(name, made.shape),
    isEventual: variable.isSecret || usesInvoke(made.code),
    items: () => [
      configBlock(
        configName,
        isText ? "string" : labelFor(type, raw),
        block,
        variable,
        fields,
        logicalName(configName, key),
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
  return fallback !== undefined && fallback !== null && !(takesNull && given?.shape.isNullable);
}

export function moduleVariable(block: Block, context: Context): Declared {
  const { names, reporter, pass, module } = context;
  const name = names.of(`var.${labelOf(block)}`);
  const variable = variableOf(block, reporter);
  const given = pass.callsOf(module).variables.get(labelOf(block));
  const { fallback } = variable;
  const byDefault = hasOwnDefault(variable, given) ? constant(fallback ?? null) : undefined;
  const seen = join([given?.shape ?? NONE, fallback === undefined ? NONE : shapeOfValue(fallback)]);
  // Convert to the declared type, which says more than an empty collection or a null does.
  const typed = conform(named(name, seen), shapeOfType(variable.type, seen)).shape;
  const whole = seen.kind === "none" && variable.type.kind !== "any" ? shapeOfType(variable.type) : typed;
  const shape = nullable(whole, whole.kind === "any" || (!byDefault && Boolean(seen.isNullable)));
  const fields = { default: byDefault?.code, nullable: !byDefault && Boolean(seen.isNullable) && build.literal(true) };
  return {
    value: named(name, shape),
    isEventual: variable.isSecret || given?.isEventual === true,
    items: () => [
      configBlock(name, labelFor(variable.type, shape), block, variable, fields),
      ...validations(block, context),
    ],
  };
}
