// Prints property accesses and indexes.
import { quote } from "@purlin/codegen-core";
import { bare, type ExpressionOf, type Type } from "@purlin/pcl";
import { outputFields } from "../resource.js";
import { funcLiteral, atom, parenthesized, convert } from "./convert.js";
import type { Printer } from "./printer.js";
import { outputFieldNames, declaringFile } from "./file.js";
import { ANY, type GoType, INT, pointerTo, type Value } from "./types.js";

export function printMember(node: ExpressionOf<"member">, printer: Printer): Value {
  const { file, types } = printer;
  const type = bare(node.source.type);
  const given = printer.value(node.source);
  const isResource = type.kind === "resource" || type.kind === "component";
  const source = isResource ? convert(file, given, types.defaultType(type)) : given;
  const isTyped = isResource || source.type.kind === "pointer";
  if (node.source.type.kind !== "optional" || !isTyped) return memberOf(source, type, node, printer);
  const result = memberOf(atom("v", source.type), type, node, printer);
  const optional = result.type.kind === "output" ? result : convert(file, result, pointerTo(result.type));
  const read = atom(
    `${file.helper("unlessNil")}(${source.code}, ${funcLiteral("v", source.type, optional.type.name, optional.code)})`,
    optional.type,
  );
  // Go's zero value of an output is unusable, so a missing output is replaced by an output of nil.
  return result.type.kind === "output" ? atom(`${file.helper("orNull")}(${read.code})`, types.outputOf(ANY)) : read;
}

function memberOf(source: Value, type: Type, { name, type: result }: ExpressionOf<"member">, printer: Printer): Value {
  const { file, types } = printer;
  const read = (field: string, its: GoType): Value => atom(`${parenthesized(source)}.${field}`, its);
  if (type.kind === "component" && name !== "urn") {
    const { outputs, plainOutputs } = type.program;
    return read(
      outputFieldNames(type.program)(name),
      types.exported(outputs.get(name) ?? result, plainOutputs.has(name)),
    );
  }
  if (type.kind === "resource" || type.kind === "component") {
    const schema = type.kind === "resource" ? type.schema : undefined;
    const isIdentity = name === "urn" || (name === "id" && schema?.kind !== "component");
    const field =
      schema && !isIdentity
        ? outputFields(declaringFile(schema), schema).find(({ property }) => property.name === name)
        : undefined;
    if (field) return read(field.name, types.output(field));
    const role = name === "id" ? "ID" : "URN";
    return read(`${role}()`, types.identity(role));
  }
  const struct = source.type.kind === "pointer" ? source.type.element : source.type;
  const field = struct.kind === "struct" ? struct.fields().find(({ property }) => property.name === name) : undefined;
  if (field) return read(field.name, types.field(field));
  if (struct.kind === "map") return atom(`${parenthesized(source)}[${quote(name)}]`, struct.element);
  return atom(`${file.helper("lookup")}(${source.code}, ${quote(name)}, nil)`, ANY);
}

export function printIndex({ source, key, isChecked }: ExpressionOf<"index">, printer: Printer): Value {
  const value = printer.value(source);
  const { type } = value;
  if (type.kind === "list") return atom(`${parenthesized(value)}[${printer.to(key, INT).code}]`, type.element);
  const position = printer.value(key).code;
  if (type.kind === "map")
    return atom(`${printer.file.helper("entry")}(${value.code}, ${printer.string(key)})`, type.element);
  // Null properties are not stored, so outside `try` a missing property reads as null.
  return atom(
    `${printer.file.helper(isChecked ? "at" : "lookup")}(${value.code}, ${position}${isChecked ? "" : ", nil"})`,
    ANY,
  );
}
