// Resources and components, with their options and their ranges.
import { quote, snake } from "@purlin/codegen-core";
import { printList } from "@purlin/codegen-core/program";
import { type Expression, expressionsOf, hasParts, type NodeOf, type Repeat, type ResourceOptions } from "@purlin/pcl";
import { keywordNames, memberNames } from "../resource.js";
import type { Printer } from "./expressions.js";
import { ProgramFile, STYLE } from "./file.js";
import { ATOM, OR } from "./precedence.js";

type Declared = NodeOf<"resource" | "component">;

export function printResource(node: Declared, printer: Printer): string {
  const { repeat } = node;
  if (!repeat) return construct(node, printer);
  const { collection, over } = repeat;
  if (collection.type.kind !== "output")
    return repeated(
      node,
      repeat,
      over === "count" ? printer.integer(collection) : printer.text(collection, over === "map" ? ATOM : OR),
      printer,
    );
  const source = printer.text(collection, ATOM);
  const { helpers, names } = printer.file;
  const instances = names.withParameters(
    [{ bool: "is_wanted", count: "count", list: "items", map: "items" }[over]],
    (known) => {
      const made = printer.lambda([known], expressionsOf(node), () =>
        repeated(node, repeat, over === "count" ? `int(${known})` : known, printer),
      );
      return hasParts(collection.type)
        ? printer.call(helpers.use("apply_to_parts"), [source, made])
        : `${source}.apply(${made})`;
    },
  );
  const type = quote(node.kind === "resource" ? node.schema.token : node.token);
  return printer.call(helpers.use("report_if_unknown"), [type, nameOf(node.logicalName, printer), instances]);
}

function repeated(node: Declared, { over, key, value }: Repeat, source: string, printer: Printer): string {
  if (over === "bool") return `${construct(node, printer)} if ${source} else None`;
  return printer.loop(over, source, key, value, (clause) => {
    const position = printer.file.names.of(key);
    const made = construct(node, printer, position);
    return over === "map"
      ? printer.comprehension(["{", "}"], `${position}: ${made}`, clause)
      : printer.comprehension(["[", "]"], made, clause);
  });
}

/** Prints a resource's name. `key` is the code for its index or key, if it has a `range`. */
export function nameOf(logicalName: string, printer: Printer, key?: string): string {
  const { isComponent } = printer.file;
  if (!isComponent && !key) return quote(logicalName);
  return printer.formatted([
    ...(isComponent ? [["resource_name"] as const, "-"] : []),
    logicalName,
    ...(key ? ["-", [key] as const] : []),
  ])[0];
}

function construct(node: Declared, printer: Printer, key?: string): string {
  const { file } = printer;
  const name = nameOf(node.logicalName, printer, key);
  const settings = optionsOf(node.options, printer);
  const opts = settings.length > 0 ? [`opts=${printer.call(`${file.pulumi}.ResourceOptions`, settings)}`] : [];
  const layout = { dangling: node.dangling, isMultiline: node.inputs.length > 1 };
  if (node.kind === "resource") {
    const { schema, id } = node;
    const keywords = keywordNames(id ? (schema.state ?? []) : schema.inputs, memberNames(schema), [
      "resource_name",
      ...(id ? ["id"] : []),
      "opts",
    ]);
    const inputs = printer.keywords(node.inputs, (input) =>
      schema.token === "pulumi:pulumi:StackReference" ? "stack_name" : keywords.get(input),
    );
    return printer.call(
      file.member(schema) + (id ? ".get" : ""),
      [name, ...(id ? [printer.text(id)] : []), ...inputs, ...opts],
      layout,
    );
  }
  if (!node.program) {
    const inputs = node.inputs.map((input) => ({
      ...input,
      code: `${quote(input.name)}: ${printer.text(input.value)}`,
    }));
    return printer.call(
      `${file.pulumi}.ComponentResource`,
      [quote(node.token), name, printList(["{", "}"], inputs, STYLE), ...opts],
      layout,
    );
  }
  const { names } = new ProgramFile(file.project, node.program, file.request);
  const keywords = new Map(
    node.program.nodes.flatMap((it) => (it.kind === "config" ? [[it.logicalName, names.of(it.variable)]] : [])),
  );
  return printer.call(
    file.component(node.program),
    [name, ...printer.keywords(node.inputs, (input) => keywords.get(input)), ...opts],
    layout,
  );
}

function optionsOf(options: ResourceOptions, printer: Printer): string[] {
  const { file } = printer;
  const list = (items: readonly string[]): string => printList(["[", "]"], items, STYLE);
  const keywords = (fields: object): string[] =>
    Object.entries(fields).map(
      ([name, value]) => `${name === "type" ? "type_" : snake(name)}=${printer.text(value as Expression)}`,
    );
  function print(name: string, value: unknown): string {
    if (name === "customTimeouts") return printer.call(`${file.pulumi}.CustomTimeouts`, keywords(value as object));
    if (name === "hooks") return printer.call(`${file.pulumi}.ResourceHookBinding`, keywords(value as object));
    if (name !== "aliases")
      return Array.isArray(value) ? list((value as string[]).map(quote)) : printer.text(value as Expression);
    const aliases = (options.aliases ?? []).map(({ urn, noParent, ...parts }) => {
      if (urn) return printer.text(urn);
      const root = `${file.pulumi}.ROOT_STACK_RESOURCE`;
      const rootParent = !noParent
        ? []
        : noParent.kind !== "literal"
          ? [`parent=${root} if ${printer.text(noParent, OR)} else ...`]
          : noParent.value
            ? [`parent=${root}`]
            : [];
      return printer.call(`${file.pulumi}.Alias`, [...keywords(parts), ...rootParent]);
    });
    return list(aliases);
  }
  const given = Object.entries(options).map(
    ([name, value]) => `${name === "import" ? "import_" : snake(name)}=${print(name, value)}`,
  );
  return file.isComponent && !options.parent ? ["parent=self", ...given] : given;
}
