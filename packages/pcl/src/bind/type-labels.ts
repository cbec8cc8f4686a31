// Parses the type in the second label of a `config` or an `output`, such as `map(list(string))`.
import { type Expression as Syntax, type Label, parseExpression, SourceFile } from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import type { Type } from "../model/type.js";
import { BOOL, DYNAMIC, INT, listOf, mapOf, NUMBER, objectOf, optionalOf, STRING } from "../types.js";
import type { Reporter } from "./reporter.js";

const NAMES: Readonly<Record<string, Type>> = { string: STRING, number: NUMBER, int: INT, bool: BOOL, any: DYNAMIC };
const WRAPPERS: Readonly<Record<string, (element: Type) => Type>> = {
  list: listOf,
  set: listOf,
  map: mapOf,
  optional: optionalOf,
};

export function typeOfLabel({ value, range }: Label, reporter: Reporter): Type {
  function read(node: Syntax): Type {
    const [only, second] = node.kind === "call" ? node.args : [];
    const name = node.kind === "call" || node.kind === "variable" ? node.name : "";
    const named = getOwn(NAMES, name);
    const wrapper = getOwn(WRAPPERS, name);
    if (named && node.kind === "variable") return named;
    if (wrapper && only && !second) return wrapper(read(only));
    if (name === "tuple" && only?.kind === "tuple")
      return { kind: "tuple", items: only.items.map((it) => read(it.value)) };
    if (name === "object" && only?.kind === "object" && only.items.every(({ key }) => key.kind === "string"))
      return objectOf(only.items.map((it) => [it.key.kind === "string" ? it.key.value : "", read(it.value)]));
    if (name && !named && !wrapper)
      reporter.unknown(range, `there is no type "${name}"`, name, Object.keys({ ...NAMES, ...WRAPPERS }));
    else reporter.error(range, "this is not a type", "Write it like string, list(int) or object({name = string}).");
    return DYNAMIC;
  }
  const { expression, diagnostics } = parseExpression(new SourceFile("", value));
  return read(diagnostics.length > 0 ? { kind: "invalid", range } : expression);
}
