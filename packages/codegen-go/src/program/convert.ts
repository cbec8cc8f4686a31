// Prints conversions between Go types.
import { lambda } from "../syntax.js";
import type { ProgramFile } from "./file.js";
import { ATOM, UNARY } from "./syntax.js";
import { ANY, coreName, type GoType, type Value } from "./types.js";

export const atom = (code: string, type: GoType): Value => ({ code, level: ATOM, type });
export const parenthesized = ({ code, level }: Value, minLevel = ATOM): string =>
  level < minLevel ? `(${code})` : code;

/** Prints a function literal with one parameter, which returns the expression `result`. */
export function funcLiteral(parameter: string, from: GoType, to: string, result: string): string {
  return result.includes("\n")
    ? `func(${parameter} ${from.name}) ${to} {\n\treturn ${result.replace(/\n(?=.)/g, "\n\t")}\n}`
    : lambda(`${parameter} ${from.name}`, to, result);
}

export function containsOutputs(type: GoType): boolean {
  return type.kind === "output" || ("element" in type && containsOutputs(type.element));
}

export function convert(file: ProgramFile, value: Value, to: GoType): Value {
  const { code, type: from } = value;
  if (from.name === to.name || to.kind === "any") return { ...value, type: to };
  if (to.kind === "output") return toOutput(file, value, to);
  if (code === "nil" && to.kind !== "primitive" && to.kind !== "struct") return atom(code, to);
  if (from.kind === "resource" && to.kind === "resource" && to.name === file.core("Resource")) return atom(code, to);
  if (from.kind === "opaque" && to.name === file.core("AssetOrArchive")) return atom(code, to);
  if (from.kind === "primitive" && to.kind === "primitive") {
    // A float64 is not cast to int here: `as` does that, and checks that it has no fraction.
    if (from.base === to.base || (from.base === "int" && to.base === "float64")) return atom(`${to.name}(${code})`, to);
  }
  if (from.kind === "pointer" && (to.kind === "primitive" || to.kind === "struct"))
    return convert(file, { code: `*${parenthesized(value)}`, level: UNARY, type: from.element }, to);
  if (to.kind === "pointer" && (from.kind === "primitive" || from.kind === "struct"))
    return atom(`${file.helper("ptr")}(${convert(file, value, to.element).code})`, to);
  if ((to.kind === "list" || to.kind === "map") && containsOutputs(to))
    return mapElements(file, value, to.kind, to.element.name, (item) => convert(file, item, to.element).code, to);
  return atom(`${file.helper("as")}[${to.name}](${code})`, to);
}

/** Prints code that builds a list or a map of `element` by converting each item with `make`. */
export function mapElements(
  file: ProgramFile,
  value: Value,
  kind: "list" | "map",
  element: string,
  make: (item: Value) => string,
  type: GoType,
): Value {
  const loose: GoType = { kind, name: kind === "list" ? "[]any" : "map[string]any", element: ANY };
  const source = value.type.kind === kind ? value : convert(file, value, loose);
  const item = "element" in source.type ? source.type.element : ANY;
  const called = file.helper(kind === "list" ? "mapItems" : "mapValues");
  return atom(`${called}(${source.code}, ${funcLiteral("item", item, element, make(atom("item", item)))})`, type);
}

/**
 * Wraps a value in `pulumi.Any`. The SDK awaits outputs only in containers of `any`, and makes a nil container empty.
 * `deep` avoids both.
 */
export function anyOutput(file: ProgramFile, { code, type, isNew }: Value): string {
  const containsAny = (part: GoType): boolean =>
    part.kind === "any" || ("element" in part && containsAny(part.element));
  const isContainer = ({ kind }: GoType): boolean => kind === "list" || kind === "map";
  const mayHoldNil = !isNew || ("element" in type && isContainer(type.element));
  const isTyped = isContainer(type) && (containsOutputs(type) || containsAny(type) || mayHoldNil);
  return `${file.core("Any")}(${isTyped ? `${file.helper("deep")}(${code})` : code})`;
}

function toOutput(file: ProgramFile, value: Value, to: GoType & { kind: "output" }): Value {
  const { type: from } = value;
  if (to.hasParts) return atom(`${file.helper("withParts")}(${value.code})`, to);
  if (to.element.kind === "any") return atom(anyOutput(file, value), to);
  const core = coreName(to.element);
  if (from.kind === "primitive" && core && to.element.kind === "primitive")
    return atom(`${file.core(core)}(${convert(file, value, to.element).code}).To${core}Output()`, to);
  // A value with `any` in its type may contain outputs, so it is awaited before it is converted.
  const source =
    from.kind === "output" ? value : atom(anyOutput(file, value), { kind: "output", name: "", element: ANY });
  const element = from.kind === "output" ? from.element : ANY;
  const made = convert(file, atom("v", element), to.element).code;
  const work =
    made === `as[${to.element.name}](v)` && element.kind === "any"
      ? `as[${to.element.name}]`
      : funcLiteral("v", element, to.element.name, made);
  return atom(`${parenthesized(source)}.ApplyT(${work}).(${to.name})`, to);
}
