// The blocks of a program.
import { build, type Commented, type Expression } from "@purlin/hcl";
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
