// Resources and components, with their options and their ranges.
import { quote } from "@purlin/codegen-core";
import { printList, type Fragment } from "@purlin/codegen-core/program";
import { type Expression, hasParts, type NodeOf, type Repeat, type ResourceOptions, type Variable } from "@purlin/pcl";
import type { Printer } from "./expressions.js";
import { STYLE } from "./file.js";

type Declared = NodeOf<"resource" | "component">;

export function printResource(node: Declared, printer: Printer): string {
  const { repeat } = node;
  if (!repeat) return construct(node, printer);
  const { collection } = repeat;
  if (collection.type.kind !== "output") {
    const source = repeat.over === "bool" ? printer.text(collection, 2) : printer.iterable(collection);
    return repeated(node, repeat, source, printer);
  }
  const { file } = printer;
  const type = quote(node.kind === "resource" ? node.schema.token : node.token);
  const name = nameOf(node.logicalName, printer, node.range);
  return `${file.helpers.use("reportIfUnknown")}(${type}, ${name}, ${repeatedLater(node, repeat, printer)})`;
}

/** Prints resources whose `range` is an output. */
function repeatedLater(node: Declared, repeat: Repeat, printer: Printer): string {
  const { collection, over, value } = repeat;
  const { file } = printer;
  if (hasParts(collection.type)) {
    const kind = over === "map" ? "map" : "list";
    const items: Variable = { kind: "parameter", name: "items", type: { kind, element: value.type } };
    const one = classOf(node, printer);
    return printer.applyToParts(collection, items, kind === "map" ? `Record<string, ${one}>` : `${one}[]`, () =>
      repeated(node, repeat, file.names.of(items), printer),
    );
  }
  const source = printer.awaited(collection);
  return file.names.withParameters(
    [{ bool: "isWanted", count: "count", list: "items", map: "items" }[over]],
    (known) => `${source}.apply(${printer.arrow(known, () => repeated(node, repeat, known, printer))})`,
  );
}

function classOf(node: Declared, { file }: Printer): string {
  if (node.kind === "resource") return file.member(node.schema);
  return node.program ? file.component(node.program) : `${file.pulumi}.ComponentResource`;
}

function repeated(node: Declared, { over, key, value }: Repeat, source: string, printer: Printer): string {
  const { names } = printer.file;
  if (over === "bool") return `${source} ? ${construct(node, printer)} : undefined`;
  const made = (): string => construct(node, printer, names.of(key));
  if (over === "count")
    return names.withParameters(
      [key],
      (index) => `Array.from({ length: ${source} }, ${printer.arrow(`_, ${index}`, made)})`,
    );
  return printer.loop(over, source, [key, value], (items, parameters) =>
    over === "list"
      ? `${items}.map(${printer.arrow(parameters, made)})`
      : `Object.fromEntries(${items}.map(${printer.arrow(parameters, () => `[${names.of(key)}, ${made()}]`)}))`,
  );
}

/** Prints a resource's name. `key` is the code for its index or key, if it has a `range`. */
export function nameOf(logicalName: string, printer: Printer, range: Expression["range"], key?: string): string {
  const { isComponent } = printer.file;
  if (!isComponent && !key) return quote(logicalName);
  const text: Expression = { kind: "literal", value: logicalName, type: { kind: "string" }, range };
  return printer.template([isComponent ? "${name}-" : "", text, key ? `-\${${key}}` : ""]);
}

function construct(node: Declared, printer: Printer, key?: string): string {
  const name = nameOf(node.logicalName, printer, node.range, key);
  const configs = node.kind === "component" ? (node.program?.nodes.filter((it) => it.kind === "config") ?? []) : [];
  const partial = new Set(configs.flatMap((it) => (it.variable.type.kind === "output" ? [] : it.logicalName)));
  const fields = node.inputs.map((input) => {
    const code = partial.has(input.name) ? printer.declared(input.value) : printer.text(input.value);
    return { ...input, code: printer.field(input.name, code) };
  });
  const inputs = printer.record(fields, {
    dangling: node.dangling,
    isMultiline: node.inputs.length > 1,
  });
  const settings = optionsOf(node.options, printer);
  const options = settings.length > 0 ? [printer.record(settings)] : [];
  const call = (callee: string, ...args: readonly string[]): string => `${callee}(${[...args, ...options].join(", ")})`;
  const made = classOf(node, printer);
  if (node.kind === "component") return call(`new ${made}`, ...(node.program ? [] : [quote(node.token)]), name, inputs);
  if (!node.id) return call(`new ${made}`, name, inputs);
  return call(`${made}.get`, name, printer.text(node.id), ...(node.schema.state ? [inputs] : []));
}

function optionsOf(options: ResourceOptions, printer: Printer): Fragment[] {
  const list = (items: readonly string[]): string => printList(["[", "]"], items, STYLE);
  const record = (fields: object): string =>
    printer.record(
      Object.entries(fields).map(([name, value]) => ({ code: printer.field(name, printer.text(value as Expression)) })),
    );
  function print(name: string, value: unknown): string {
    if (name === "customTimeouts" || name === "hooks") return record(value as object);
    if (name !== "aliases")
      return Array.isArray(value) ? list((value as string[]).map(quote)) : printer.text(value as Expression);
    const aliases = (options.aliases ?? []).map(({ urn, noParent, ...parts }) => {
      if (urn) return printer.text(urn);
      const fields = Object.entries(parts).map(([part, it]) => ({ code: printer.field(part, printer.text(it)) }));
      if (!noParent || (noParent.kind === "literal" && !noParent.value)) return printer.record(fields);
      // The SDK checks whether the key `parent` is present, so it is spread in only when the condition holds.
      const rootParent = `parent: ${printer.file.pulumi}.rootStackResource`;
      return printer.record([
        ...fields,
        {
          code: noParent.kind === "literal" ? rootParent : `...(${printer.text(noParent, 2)} ? { ${rootParent} } : {})`,
        },
      ]);
    });
    return list(aliases);
  }
  const given = Object.entries(options).map(([name, value]) => ({ code: printer.field(name, print(name, value)) }));
  return printer.file.isComponent && !options.parent ? [{ code: "parent: this" }, ...given] : given;
}
