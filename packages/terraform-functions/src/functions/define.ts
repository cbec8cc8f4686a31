import { BigFloat, type Expression, type Value } from "@purlin/hcl";
import { convert } from "../convert.js";
import { NUMBER, parseType, type Type } from "../types.js";
import { fail, ValueError } from "../values.js";

/** What a function may use besides its arguments. Each implementation gets it as `this`. */
export interface Context {
  readonly directory: string;
  readonly home: string;
  readonly started: Date;
  render(template: Expression, variables: ReadonlyMap<string, Value>): Value;
}

export interface Parameter {
  readonly name: string;
  readonly type: Type;
  /** A whole number, which the implementation gets as a `number`. */
  readonly isInteger: boolean;
  readonly isNullable: boolean;
  /** The parameter takes all remaining arguments. */
  readonly isRest: boolean;
}

export interface Definition {
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly result: Type;
  /** The result depends on the arguments alone. */
  readonly isPure: boolean;
  readonly implementation: (this: Context, ...args: never[]) => Value;
}

/** A signature reads like `join(separator: string, ...lists: list(string)): string`. With `?` a type takes null. */
export function define(signature: string, implementation: Definition["implementation"]): Definition {
  const [, name = "", list = "", result = ""] = /^(\w+)\((.*)\): (.+)$/.exec(signature) ?? [];
  const parameters = [...list.matchAll(/(\.\.\.)?(\w+): ([\w()]+)(\?)?/g)].map(([, rest, own = "", type, mark]) => ({
    name: own,
    type: type === "int" ? NUMBER : parseType(type ?? ""),
    isInteger: type === "int",
    isNullable: mark !== undefined,
    isRest: rest !== undefined,
  }));
  return { name, parameters, result: parseType(result), isPure: true, implementation };
}

export function impure(definition: Definition): Definition {
  return { ...definition, isPure: false };
}

/** Converts the arguments and calls a function. Throws a `ValueError`. */
export function invoke(
  { name, parameters, implementation }: Definition,
  args: readonly Value[],
  context: Context,
): Value {
  const rest = parameters.find(({ isRest }) => isRest);
  const least = parameters.length - (rest ? 1 : 0);
  if (args.length < least || (!rest && args.length > least))
    fail(`${name} takes ${rest ? "at least " : ""}${least} argument${least === 1 ? "" : "s"}`);
  const converted = args.map((value, at) => {
    const parameter = (parameters[at] ?? rest) as Parameter;
    return withErrorPrefix(`the argument "${parameter.name}" of ${name}`, () => argumentOf(value, parameter));
  });
  const result = withErrorPrefix(name, () => implementation.apply(context, converted as never[]));
  return typeof result === "string" ? result.normalize() : result;
}

function withErrorPrefix<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(`${subject}: ${error.message}`) : error;
  }
}

function argumentOf(value: Value, { type, isInteger, isNullable }: Parameter): Value | number {
  const converted = convert(value, type);
  if (converted === null) return isNullable ? null : fail("it must not be null");
  return isInteger ? Number(integerOf(converted)) : converted;
}

export function integerOf(value: Value): bigint {
  return value instanceof BigFloat && value.isInteger
    ? value.numerator / value.denominator
    : fail("a whole number is needed");
}

export function sequenceOf(value: Value): Value[] {
  return Array.isArray(value) ? value : fail("a list is needed");
}

export function mappingOf(value: Value): Map<string, Value> {
  return value instanceof Map ? value : fail("a map is needed");
}

export function withoutNulls<T>(items: readonly (T | null)[]): T[] {
  return items.map((item) => item ?? fail("an element is null"));
}

/** Decodes UTF-8. A leading byte order mark is kept, as in Terraform. */
export function textOf(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return fail("the bytes are not valid UTF-8");
  }
}
