// Config, which in a component is its arguments.
import { quote } from "@purlin/codegen-core";
import { configKey } from "@purlin/codegen-core/program";
import type { Expression, NodeOf } from "@purlin/pcl";
import { marked } from "./builtins.js";
import { atom, convert } from "./convert.js";
import type { Printer } from "./expressions.js";
import { fieldNames } from "./file.js";
import { block } from "./syntax.js";
import { ANY, coreName, type GoType, pointerTo, type Value } from "./types.js";

type Config = NodeOf<"config">;

/** Of its field among a component's arguments. */
export function argumentType(node: Config, { types }: Printer): GoType {
  if (node.variable.type.kind === "output") return types.opaque("Input");
  return node.isOptional ? pointerTo(types.natural(node.type)) : types.natural(node.type);
}

export function passedArgument(value: Expression, type: GoType, printer: Printer): string {
  return type.kind === "opaque" ? printer.inputs.untyped(value) : printer.to(value, type).code;
}

/** `reader` is the variable that holds the config of its namespace. */
export function printConfig(node: Config, printer: Printer, name: string, reader: string): string {
  const { file, types } = printer;
  const type = types.natural(node.variable.type);
  const key = quote(configKey(node).key);
  const read = types.natural(node.type);
  const field = `args.${fieldNames(file.program, "config")(node.logicalName)}`;
  const given: Value = file.isComponent
    ? atom(field, type.kind === "output" ? ANY : argumentType(node, printer))
    : read.kind === "primitive"
      ? atom(`${reader}.Require${read.base === "string" ? "" : coreName(read)}(${key})`, read)
      : atom(`${file.helper("configObject")}[${read.name}](${reader}, ${key})`, read);
  const final = (value: Value): string =>
    convert(file, node.isSecret ? marked("ToSecret", value, printer) : value, type).code;
  printer.declare(node.variable, type);
  if (!node.isOptional || (file.isComponent && !node.default)) return `${name} := ${final(given)}`;
  const fallback = final(node.default ? printer.value(node.default, read) : atom("nil", ANY));
  const declaration =
    fallback === "nil"
      ? `var ${name} ${type.name}`
      : type.kind === "any"
        ? `var ${name} any = ${fallback}`
        : `${name} := ${fallback}`;
  const isGiven = file.isComponent ? `${field} != nil` : `_, err := ${reader}.Try(${key}); err == nil`;
  return `${declaration}\n${block(`if ${isGiven}`, `${name} = ${final(given)}`)}`;
}
