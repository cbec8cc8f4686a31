// Helpers that build PCL blocks and attributes.
import { BigFloat, build, type Expression, mapChildren } from "@purlin/hcl";
import { survivesRounding } from "@purlin/terraform-functions";
import type { Reporter } from "../reporter.js";
import type { Item } from "./context.js";

export type Fields = Readonly<Record<string, Expression | undefined | false>>;

export function attributes(fields: Fields): Item[] {
  return Object.entries(fields).flatMap(([name, value]) => (value ? build.attribute(name, value) : []));
}

/**
 * Declares an argument of a component. Terraform neither shows nor stores what a module is given, so a password can be
 * passed through a variable that is not sensitive. The program must not record it either.
 */
export function argumentBlock(name: string, type: string, fields: Fields = {}): Item {
  return build.block("config", [name, type], attributes({ ...fields, recorded: build.literal(false) }));
}

/** Gives an item the comments and the place of the one that it is converted from. */
export function withComments<T extends Item>(item: T, source: Item): T {
  const { leading, trailing } = source;
  return { ...item, leading, trailing, range: source.kind === "block" ? source.typeRange : source.nameRange };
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
