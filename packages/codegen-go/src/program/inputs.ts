// Prints values as the `pulumi.Input` arguments of resources, functions and methods.
import { quote } from "@purlin/codegen-core";
import { type Expression, containsOutput, type Input, type NodeOf, partsOf, type Type } from "@purlin/pcl";
import type { Field } from "../fields.js";
import { hasConcrete, hasInputs } from "../file.js";
import { objectFields } from "../objects.js";
import type { FieldType } from "../type-mapping.js";
import { anyOutput, atom, parenthesized, convert, mapElements } from "./convert.js";
import type { InputPrinter, Printer } from "./printer.js";
import { declaringFile } from "./file.js";
import { composite } from "./syntax.js";
import { ANY, coreName, type Value } from "./types.js";

const UNTYPED: FieldType = { type: { kind: "any", plain: false }, required: true };

/**
 * Returns the entries of an object literal as named inputs. Undefined for any other expression, or if a key is
 * computed.
 */
function inputsOf(node: Expression): Input[] | undefined {
  if (node.kind !== "object") return undefined;
  const inputs = node.entries.flatMap((entry) =>
    entry.key.kind === "literal" ? { ...entry, name: String(entry.key.value) } : [],
  );
  return new Set(inputs.map(({ name }) => name)).size === node.entries.length ? inputs : undefined;
}

function mayHoldNull(type: Type): boolean {
  return ["optional", "dynamic", "null"].includes(type.kind) || partsOf(type).some(mayHoldNull);
}

export class Inputs implements InputPrinter {
  constructor(readonly printer: Printer) {}

  struct(
    name: string,
    fields: readonly Field[],
    inputs: readonly Input[],
    dangling?: NodeOf<"resource">["dangling"],
  ): string {
    const byName = new Map(fields.map((field) => [field.property.name, field]));
    const elements = inputs.flatMap((input) => {
      const field = byName.get(input.name);
      const isNull = input.value.kind === "literal" && input.value.value === null;
      return field && !isNull ? { ...input, key: field.name, code: this.of(input.value, field) } : [];
    });
    return composite(name, elements, dangling);
  }

  untyped(node: Expression): string {
    return this.of(node, UNTYPED);
  }

  untypedMap(inputs: readonly Input[], dangling?: NodeOf<"resource">["dangling"]): string {
    const elements = inputs.map((input) => ({ ...input, key: quote(input.name), code: this.untyped(input.value) }));
    return composite(this.printer.file.core("Map"), elements, dangling);
  }

  of(node: Expression, fieldType: FieldType): string {
    const { printer } = this;
    const { file } = printer;
    const { type } = fieldType;
    const isTyped = type.plain ? type.kind !== "any" : hasConcrete(fieldType, "Input");
    const inputs = inputsOf(node);
    const schema =
      type.kind === "object" ? type.definition : node.target?.kind === "object" ? node.target.schema : undefined;
    if (
      node.kind === "object" &&
      inputs &&
      schema?.kind === "object" &&
      hasInputs({ kind: "object", definition: schema, plain: false }) &&
      (type.kind === "object" || !type.plain)
    ) {
      const made = this.struct(
        file.named(schema, "Args"),
        objectFields(declaringFile(schema), schema),
        inputs,
        node.dangling,
      );
      return type.plain && !fieldType.required ? `&${made}` : made;
    }
    const element = "element" in type ? { type: type.element, required: true } : UNTYPED;
    if (!type.plain || "element" in type) {
      const container = (untyped: string): string =>
        type.plain ? file.input(fieldType) : isTyped ? file.input(fieldType).replace(/Input$/, "") : file.core(untyped);
      if (node.kind === "tuple")
        return composite(
          container("Array"),
          node.items.map((item) => ({ ...item, code: this.of(item.value, element) })),
          node.dangling,
        );
      if (
        node.kind === "object" &&
        (type.kind === "map" || !isTyped) &&
        (inputs || node.entries.every(({ key }) => key.kind !== "literal"))
      ) {
        const entries = node.entries.map((entry) => ({
          ...entry,
          key: printer.string(entry.key),
          code: this.of(entry.value, element),
        }));
        return composite(container("Map"), entries, node.dangling);
      }
    }
    const wanted = printer.types.value({ type, required: true });
    const isLiteral = node.kind === "literal" && node.value !== null && wanted.kind === "primitive";
    return this.fromValue(
      isLiteral ? printer.to(node, wanted) : printer.value(node),
      fieldType,
      containsOutput(node.type),
      node,
    );
  }

  /**
   * Converts a Go value to an input. With `mayHoldOutputs`, a list or a map is converted item by item, so that one
   * secret item does not make all of it secret.
   */
  fromValue(value: Value, fieldType: FieldType = UNTYPED, mayHoldOutputs = false, node?: Expression): string {
    const { file, types } = this.printer;
    const { type } = fieldType;
    const from = value.type;
    const element = "element" in type ? { type: type.element, required: true } : UNTYPED;
    const each = (kind: "list" | "map"): string =>
      mapElements(
        file,
        value,
        kind,
        file.input(element),
        (item) => this.fromValue(item, element, mayHoldOutputs, node),
        ANY,
      ).code;
    if (type.plain) {
      if (file.input(fieldType) === file.value(fieldType)) return convert(file, value, types.value(fieldType)).code;
      if ("element" in type) return each(type.kind === "array" ? "list" : "map");
      if (node) file.shared.request.refuse(node.range, "Go needs this plain object to be written out in its place");
      return "nil";
    }
    const isContainer = from.kind === "list" || from.kind === "map";
    if (!hasConcrete(fieldType, "Input")) {
      if (from.kind === "output") return value.code;
      if (mayHoldOutputs && isContainer)
        return `${file.core(from.kind === "list" ? "Array" : "Map")}(${mapElements(file, value, from.kind, file.core("Input"), (item) => this.fromValue(item, UNTYPED, true), ANY).code})`;
      if (from.kind === "primitive") return `${file.core(coreName({ ...from, name: from.base }) ?? "")}(${value.code})`;
      return anyOutput(file, value);
    }
    const wanted = types.output(fieldType);
    const required = types.output({ type, required: true });
    if (from.name === wanted.name || from.name === required.name) return value.code;
    if (from.kind !== "output") {
      if (value.code === "nil") return value.code;
      if (mayHoldOutputs && isContainer && "element" in type)
        return `${file.input(fieldType).replace(/Input$/, "")}(${each(from.kind)})`;
      const plain = required.element;
      if (plain.kind === "opaque" && from.kind === "opaque") return value.code;
      if (plain.kind === "resource") return convert(file, value, plain).code;
      if (plain.kind === "primitive" && (from.kind === "primitive" || (fieldType.required && !mayHoldOutputs))) {
        const { code } =
          from.kind === "primitive" && from.base === plain.base && !plain.enumType
            ? value
            : convert(file, value, plain);
        return plain.enumType ? code : `${file.core(coreName(plain) ?? "")}(${code})`;
      }
      const core = coreName(wanted.element);
      // The SDK's functions for lists and maps would make a nil one empty.
      if (core && !mayHoldOutputs && (core.endsWith("Ptr") || (node && !mayHoldNull(node.type))))
        return `${file.core(core.endsWith("Ptr") ? `${core}FromPtr` : `To${core}`)}(${convert(file, value, wanted.element).code})`;
    } else if (from.name === file.core("IDOutput") && type.kind === "string")
      return `${parenthesized(value)}.ToStringOutput()`;
    return convert(file, atom(parenthesized(value), from), wanted).code;
  }
}
