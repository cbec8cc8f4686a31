// From one Go type to another.
import { lambda } from "../syntax.js";
import type { ProgramFile } from "./file.js";
import { ATOM, UNARY } from "./syntax.js";
import { ANY, coreName, type GoType, type Value } from "./types.js";

export const atom = (code: string, type: GoType): Value => ({ code, level: ATOM, type });
export const bound = ({ code, level }: Value, least = ATOM): string => (level < least ? `(${code})` : code);

/** A function of one argument, whose body is one expression. */
export function applier(parameter: string, from: GoType, to: string, result: string): string {
  return result.includes("\n")
    ? `func(${parameter} ${from.name}) ${to} {\n\treturn ${result.replace(/\n(?=.)/g, "\n\t")}\n}`
    : lambda(`${parameter} ${from.name}`, to, result);
}

export function holdsOutputs(type: GoType): boolean {
  return type.kind === "output" || ("element" in type && holdsOutputs(type.element));
}

export function convert(file: ProgramFile, value: Value, to: GoType): Value {
  const { code, type: from } = value;
  if (from.name === to.name || to.kind === "any") return { ...value, type: to };
  if (to.kind === "output") return toOutput(file, value, to);
  if (code === "nil" && to.kind !== "primitive" && to.kind !== "struct") return atom(code, to);
  if (from.kind === "resource" && to.kind === "resource" && to.name === file.core("Resource")) return atom(code, to);
  if (from.kind === "opaque" && to.name === file.core("AssetOrArchive")) return atom(code, to);
  if (from.kind === "primitive" && to.kind === "primitive") {
    // A fraction is no integer, which only `as` checks.
    if (from.base === to.base || (from.base === "int" && to.base === "float64")) return atom(`${to.name}(${code})`, to);
  }
  if (from.kind === "pointer" && (to.kind === "primitive" || to.kind === "struct"))
    return convert(file, { code: `*${bound(value)}`, level: UNARY, type: from.element }, to);
  if (to.kind === "pointer" && (from.kind === "primitive" || from.kind === "struct"))
    return atom(`${file.helper("ptr")}(${convert(file, value, to.element).code})`, to);
  if ((to.kind === "list" || to.kind === "map") && holdsOutputs(to))
    return eachOf(file, value, to.kind, to.element.name, (item) => convert(file, item, to.element).code, to);
  return atom(`${file.helper("as")}[${to.name}](${code})`, to);
}

/** A list or a map of `element`, made item by item. */
export function eachOf(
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
  return atom(`${called}(${source.code}, ${applier("item", item, element, make(atom("item", item)))})`, type);
}

/** The SDK waits for the outputs in a container only if its elements are `any`. */
export function anyOutput(file: ProgramFile, { code, type }: Value): string {
  const hides = (part: GoType): boolean => part.kind === "any" || ("element" in part && hides(part.element));
  const isTyped = (type.kind === "list" || type.kind === "map") && (holdsOutputs(type) || hides(type));
  return `${file.core("Any")}(${isTyped ? `${file.helper("deep")}(${code})` : code})`;
}

function toOutput(file: ProgramFile, value: Value, to: GoType & { kind: "output" }): Value {
  const { type: from } = value;
  if (to.element.kind === "any") return atom(anyOutput(file, value), to);
  const core = coreName(to.element);
  if (from.kind === "primitive" && core && to.element.kind === "primitive")
    return atom(`${file.core(core)}(${convert(file, value, to.element).code}).To${core}Output()`, to);
  // Whatever has `any` in it may have an output there.
  const source =
    from.kind === "output" ? value : atom(anyOutput(file, value), { kind: "output", name: "", element: ANY });
  const element = from.kind === "output" ? from.element : ANY;
  const made = convert(file, atom("v", element), to.element).code;
  const work =
    made === `as[${to.element.name}](v)` && element.kind === "any"
      ? `as[${to.element.name}]`
      : applier("v", element, to.element.name, made);
  return atom(`${bound(source)}.ApplyT(${work}).(${to.name})`, to);
}
