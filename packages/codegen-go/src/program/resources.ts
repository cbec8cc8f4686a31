// Resources and components, with their ranges.
import { quote } from "@purlin/codegen-core";
import { expressionsOf, hasParts, type NodeOf, type Repeat, variablesIn } from "@purlin/pcl";
import { fieldsOf } from "../fields.js";
import { layoutOf } from "../layout.js";
import { stateOf } from "../type-mapping.js";
import { passedArgument } from "./config.js";
import { atom, parenthesized, convert } from "./convert.js";
import type { Printer } from "./printer.js";
import { argumentFieldNames, declaringFile } from "./file.js";
import { loop } from "./loops.js";
import { printOptions } from "./options.js";
import { block, callOf, composite } from "./syntax.js";
import { ANY, BOOL, type GoType, INT, listOf, mapOf, partsType, type Value } from "./types.js";

type Declared = NodeOf<"resource" | "component">;

/**
 * Prints a call that returns a value and an error, with the check of the error. Without `name` the value is discarded.
 */
export function withErrorCheck(name: string | undefined, call: string, failure: string): string {
  return name
    ? `${name}, err := ${call}\n${block("if err != nil", failure)}`
    : block(`if _, err := ${call}; err != nil`, failure);
}

export function printResource(node: Declared, printer: Printer, name: string | undefined, failure: string): string {
  const { file, types } = printer;
  const { repeat, variable } = node;
  const one: GoType =
    node.kind === "resource"
      ? types.defaultType({ kind: "resource", schema: node.schema })
      : node.program
        ? types.defaultType({ kind: "component", program: node.program })
        : types.anyResource;
  if (!repeat) {
    printer.declare(variable, one);
    return withErrorCheck(name, construct(node, printer), failure);
  }
  const all = repeat.over === "bool" ? one : repeat.over === "map" ? mapOf(one) : listOf(one);
  const isKnown = repeat.collection.type.kind !== "output";
  printer.declare(variable, isKnown ? all : types.outputOf(ANY));
  if (isKnown) return repeated({ node, repeat, all, name, failure }, printer.value(repeat.collection), printer);
  const source = printer.output(repeat.collection);
  const isShallow = hasParts(repeat.collection.type);
  const held = isShallow ? partsType(variable.type, types) : source.type.element;
  const applied = file.names.withParameters(["known", "made"], (known, made) => {
    // The SDK ignores the error of an output that nothing awaits, and the resources not yet declared would be deleted.
    const body = repeated({ node, repeat, all, name: made, failure: "panic(err)" }, atom(known, held), printer);
    const work = block(`func(${known} ${held.name}) any`, body, `return ${made}`);
    return isShallow
      ? `${file.helper("applyToParts")}(${source.code}, ${work})`
      : `${parenthesized(source)}.ApplyT(${work})`;
  });
  const token = quote(node.kind === "resource" ? node.schema.token : node.token);
  const reported = `${file.helper("reportIfUnknown")}(ctx, ${token}, ${nameOf(node.logicalName, printer)}, ${applied})`;
  return name ? `${name} := ${reported}` : reported;
}

interface Repetition {
  readonly node: Declared;
  readonly repeat: Repeat;
  readonly all: GoType;
  readonly name: string | undefined;
  readonly failure: string;
}

function repeated({ node, repeat, all, name, failure }: Repetition, collection: Value, printer: Printer): string {
  const { file } = printer;
  const { over, key, value } = repeat;
  function body(): string {
    const position = over === "bool" ? undefined : file.names.of(key);
    const made = withErrorCheck(name && "item", construct(node, printer, position), failure);
    if (!name) return made;
    return `${made}\n${over === "bool" ? `${name} = item` : over === "map" ? `${name}[${position}] = item` : `${name} = append(${name}, item)`}`;
  }
  const declaration = name && (over === "bool" ? `var ${name} ${all.name}\n` : `${name} := ${all.name}{}\n`);
  if (over === "bool") return (declaration ?? "") + block(`if ${convert(file, collection, BOOL).code}`, body());
  if (over === "count") {
    printer.declare(key, INT);
    return (
      (declaration ?? "") +
      file.names.withParameters([key], (index) =>
        block(`for ${index} := range ${convert(file, collection, INT).code}`, body()),
      )
    );
  }
  return (
    (declaration ?? "") +
    loop(printer, over, collection, [key, variablesIn(...expressionsOf(node)).has(value) ? value : undefined], body)
  );
}

export function nameOf(logicalName: string, { file }: Printer, key?: string): string {
  if (!key) return file.isComponent ? `name+${quote(`-${logicalName}`)}` : quote(logicalName);
  const format = `${file.isComponent ? "%s-" : ""}${logicalName.replaceAll("%", "%%")}-%v`;
  return `${file.standard("fmt", "Sprintf")}(${quote(format)}, ${file.isComponent ? "name, " : ""}${key})`;
}

function construct(node: Declared, printer: Printer, key?: string): string {
  const { file, inputs } = printer;
  const call = (callee: string, ...args: readonly string[]): string =>
    callOf(callee, ["ctx", nameOf(node.logicalName, printer, key), ...args, ...printOptions(node.options, printer)]);
  if (node.kind === "component") {
    const { program } = node;
    if (!program)
      return call(file.helper("newComponent"), quote(node.token), inputs.untypedMap(node.inputs, node.dangling));
    const field = argumentFieldNames(program);
    const elements = node.inputs.flatMap((input) => {
      const config = program.nodes.find((it) => it.kind === "config" && it.logicalName === input.name);
      return config?.kind === "config"
        ? {
            ...input,
            key: field(input.name),
            code: passedArgument(input.value, config, printer),
          }
        : [];
    });
    return call(
      `New${file.className(program)}`,
      `&${composite(`${file.className(program)}Args`, elements, node.dangling)}`,
    );
  }
  const { schema, id } = node;
  const name = schema.package.name === "pulumi" ? schema.name : layoutOf(schema.package).nameOf(schema);
  const fields = fieldsOf(declaringFile(schema), id ? stateOf(schema) : schema.inputs, name);
  const args =
    node.inputs.length + node.dangling.length > 0
      ? `&${inputs.struct(file.named(schema, id ? "State" : "Args"), fields, node.inputs, node.dangling)}`
      : "nil";
  if (!id) return call(file.qualify(schema, `New${name}`), args);
  return call(
    file.qualify(schema, `Get${name}`),
    id.type.kind === "output"
      ? printer.to(id, printer.types.identity("ID")).code
      : `${file.core("ID")}(${printer.string(id)})`,
    args,
  );
}
