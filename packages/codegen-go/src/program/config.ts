// Prints `config` blocks. In a component they are its arguments.
import { quote } from "@purlin/codegen-core";
import { configKey } from "@purlin/codegen-core/program";
import { type Expression, hasParts, type NodeOf } from "@purlin/pcl";
import { withSecrecy } from "./builtins.js";
import { atom, convert } from "./convert.js";
import type { Printer } from "./printer.js";
import { argumentFieldNames } from "./file.js";
import { block } from "./syntax.js";
import { ANY, coreName, type GoType, pointerTo, type Value } from "./types.js";

type Config = NodeOf<"config">;

/** Returns the type of a config's field in the component's argument struct. */
export function argumentType(node: Config, { types }: Printer): GoType {
  if (node.variable.type.kind === "output") return types.opaque("Input");
  return node.isOptional ? pointerTo(types.defaultType(node.type)) : types.defaultType(node.type);
}

export function passedArgument(value: Expression, config: Config, printer: Printer): string {
  const type = argumentType(config, printer);
  if (hasParts(config.variable.type) && value.type.kind !== "output")
    return `${printer.file.helper("withParts")}(${printer.value(value).code})`;
  return type.kind === "opaque" ? printer.inputs.untyped(value) : printer.to(value, type).code;
}

/** Prints the declaration of a config variable. `reader` is the Go variable that reads its namespace. */
export function printConfig(node: Config, printer: Printer, name: string, reader: string): string {
  const { file, types } = printer;
  const type = types.defaultType(node.variable.type);
  const key = quote(configKey(node).key);
  const read = types.defaultType(node.type);
  const field = `args.${argumentFieldNames(file.program)(node.logicalName)}`;
  const given: Value = file.isComponent
    ? atom(field, type.kind === "output" ? ANY : argumentType(node, printer))
    : read.kind === "primitive"
      ? atom(`${reader}.Require${read.base === "string" ? "" : coreName(read)}(${key})`, read)
      : atom(`${file.helper("configObject")}[${read.name}](${reader}, ${key})`, read);
  const final = (value: Value): string =>
    node.isSecret && hasParts(node.variable.type)
      ? `${file.helper("secretWithParts")}(${value.code})`
      : convert(file, node.isSecret ? withSecrecy("ToSecret", value, printer) : value, type).code;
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
