import { type ExpressionOf, type Variable, variablesIn } from "@purlin/pcl";
import { atom, convert } from "./convert.js";
import type { Printer } from "./printer.js";
import { block, immediateFunc } from "./syntax.js";
import { ANY, INT, listOf, mapOf, STRING, type Value } from "./types.js";

/** Prints a `for … range` loop. Pass undefined for a variable that is not read, since Go rejects unused variables. */
export function loop(
  printer: Printer,
  over: "list" | "map",
  collection: Value,
  [key, value]: readonly (Variable | undefined)[],
  body: () => string,
): string {
  const { file } = printer;
  const source =
    collection.type.kind === over ? collection : convert(file, collection, (over === "list" ? listOf : mapOf)(ANY));
  if (key) printer.declare(key, over === "list" ? INT : STRING);
  if (value) printer.declare(value, "element" in source.type ? source.type.element : ANY);
  return file.names.withParameters(
    [key, value].filter((it) => it !== undefined),
    () => {
      const names = [key ? file.names.of(key) : "_", ...(value ? [file.names.of(value)] : [])].join(", ");
      const items = over === "list" ? source.code : `${file.helper("inOrder")}(${source.code})`;
      return block(`for ${names === "_" ? "" : `${names} := `}range ${items}`, body());
    },
  );
}

export function printFor(node: ExpressionOf<"for">, printer: Printer): Value {
  const { key, condition, groups } = node;
  const element = printer.types.defaultType(node.value.type);
  const type = key ? mapOf(groups ? listOf(element) : element) : listOf(element);
  const used = variablesIn(key, node.value, condition);
  const variables = [node.keyVariable, node.valueVariable].map((it) => (it && used.has(it) ? it : undefined));
  const statement = loop(printer, node.over, printer.value(node.collection), variables, () => {
    const destination = key ? `result[${printer.string(key)}]` : "result";
    const { code } = printer.to(node.value, element);
    const step = `${destination} = ${key && !groups ? code : `append(${destination}, ${code})`}`;
    return condition ? block(`if ${printer.condition(condition)}`, step) : step;
  });
  const code = immediateFunc(type.name, `result := ${type.name}{}`, statement, "return result");
  return { ...atom(code, type), isNew: true };
}
