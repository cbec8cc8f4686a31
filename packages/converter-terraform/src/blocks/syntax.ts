// Helpers that build PCL blocks and attributes.
import { BigFloat, build, type Commented, type Expression, mapChildren } from "@purlin/hcl";
import { survivesRounding } from "@purlin/terraform-functions";
import type { Reporter } from "../reporter.js";
import type { Item } from "./context.js";

export type Fields = Readonly<Record<string, Expression | undefined | false>>;

export function attributes(fields: Fields): Item[] {
  return Object.entries(fields).flatMap(([name, value]) => (value ? build.attribute(name, value) : []));
}

export function withComments<T extends Item>(item: T, { leading, trailing }: Commented): T {
  return { ...item, leading, trailing };
}

export function optionsBlock(options: Fields): Item[] {
  const given = attributes(options);
  return given.length > 0 ? [build.block("options", [], given)] : [];
}

export function logicalName(own: string, wanted: string): Item[] {
  return attributes({ __logicalName: own !== wanted && build.literal(wanted) });
}

export function listOrNothing(items: readonly Expression[]): Expression | undefined {
  return items.length > 0 ? build.tuple(items) : undefined;
}

/**
 * Refuses numbers that a double would round. It runs last, since numbers that the functions provider evaluates are
 * exact.
 */
export function withoutLongNumbers(item: Item, reporter: Reporter): Item {
  function checked(node: Expression): Expression {
    const number = node.kind === "number" ? BigFloat.parse(node.text) : undefined;
    if (!number || survivesRounding(number)) return mapChildren(node, checked);
    return reporter.unconvertible(
      node.range,
      "this number has more digits than a program keeps",
      "Or put it in quotes.",
    );
  }
  if (item.kind === "attribute") return { ...item, value: checked(item.value) };
  return { ...item, body: { ...item.body, items: item.body.items.map((each) => withoutLongNumbers(each, reporter)) } };
}
