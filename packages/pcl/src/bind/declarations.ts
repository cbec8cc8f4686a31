// Lists the declarations of a folder from its syntax alone, before anything is bound.
import {
  type Attribute,
  attributesOf,
  type Block,
  blocksOf,
  type Body,
  childrenOf,
  type Comment,
  type Commented,
  type Expression as Syntax,
  type Range,
} from "@purlin/hcl";
import { getOwn } from "@purlin/model";
import type { Reporter } from "./reporter.js";

export interface Declaration {
  /** Undefined for a declaration that cannot be referred to, such as an output. */
  readonly name: string | undefined;
  readonly item: Attribute | Block;
  readonly range: Range;
}

const BLOCK_SYNTAX: Readonly<Record<string, { labels: readonly number[]; example: string; nameAt?: number }>> = {
  config: { labels: [1, 2], example: 'config "name" "string"', nameAt: 0 },
  resource: { labels: [2], example: 'resource "name" "package:module:Type"', nameAt: 0 },
  read: { labels: [2], example: 'read "name" "package:module:Type"', nameAt: 0 },
  component: { labels: [1, 2], example: 'component "name" "./folder"', nameAt: 0 },
  hook: { labels: [2], example: 'hook resource "name"', nameAt: 1 },
  output: { labels: [1, 2], example: 'output "name"' },
  package: { labels: [0, 1], example: 'package "name"' },
  pulumi: { labels: [0], example: "pulumi" },
};

export function declarationsOf(bodies: readonly Body[], reporter: Reporter): Declaration[] {
  const taken = new Map<string, Range>();
  function declare(item: Attribute | Block): Declaration | undefined {
    if (item.kind === "attribute") return { name: item.name, item, range: item.nameRange };
    const usage = getOwn(BLOCK_SYNTAX, item.type);
    if (!usage)
      reporter.unknown(item.typeRange, `there is no block "${item.type}"`, item.type, Object.keys(BLOCK_SYNTAX));
    else if (!usage.labels.includes(item.labels.length))
      reporter.error(
        item.typeRange,
        `this "${item.type}" has the wrong number of labels`,
        `Write it like: ${usage.example} { … }`,
      );
    else {
      const label = item.labels[usage.nameAt ?? 0];
      return {
        name: usage.nameAt === undefined ? undefined : label?.value,
        item,
        range: label?.range ?? item.typeRange,
      };
    }
    return undefined;
  }
  return bodies
    .flatMap(({ items }) => items.flatMap((item) => declare(item) ?? []))
    .filter(({ name, item, range }) => {
      const output = item.kind === "block" && item.type === "output" ? item.labels[0]?.value : undefined;
      const key = name === undefined ? output && `output ${output}` : `name ${name}`;
      const earlier = key && taken.get(key);
      if (key && !earlier) taken.set(key, range);
      if (!earlier) return true;
      const location = `${earlier.file.name}:${earlier.file.position(earlier.start).line}`;
      reporter.error(range, `"${name ?? output}" is declared already, at ${location}`);
      return false;
    });
}

export function attributeOf(block: Block | undefined, name: string): Attribute | undefined {
  return block && attributesOf(block.body).find((attribute) => attribute.name === name);
}

export function optionsBlockOf(block: Block): Block | undefined {
  return blocksOf(block.body, "options")[0];
}

export function textOf(block: Block, name: string, reporter: Reporter): string | undefined {
  const value = attributeOf(block, name)?.value;
  if (value && value.kind !== "string") reporter.error(value.range, `"${name}" has to be a string in quotes`);
  return value?.kind === "string" ? value.value : undefined;
}

export function commentsOf({ leading, trailing }: Commented): Commented {
  return { ...(leading && { leading }), ...(trailing && { trailing }) };
}

/** Returns the comments inside a block, for blocks whose attributes do not get their own lines in generated code. */
export function commentsIn({ body }: Block): Comment[] {
  return [
    ...body.items.flatMap(({ leading = [], trailing = [] }) => [...leading, ...trailing]),
    ...(body.dangling ?? []),
  ];
}

/** Calls `each` for an expression and its descendants, with the names of the loop variables that are in scope there. */
export function visit(
  node: Syntax,
  each: (node: Syntax, bound: readonly string[]) => void,
  bound: readonly string[] = [],
): void {
  each(node, bound);
  const isLoop = node.kind === "for" || node.kind === "forDirective";
  for (const child of childrenOf(node)) {
    if (isLoop && child !== node.collection) visit(child, each, [...bound, node.valueName, node.keyName ?? ""]);
    else if (node.kind === "call" && node.name === "recover" && child === node.args[1])
      visit(child, each, [...bound, "error"]);
    else visit(child, each, bound);
  }
}

/** Returns all attributes of a declaration, including nested ones, each with the block that contains it. */
export function attributesIn(
  item: Attribute | Block,
  owner?: Block,
): { attribute: Attribute; owner: Block | undefined }[] {
  return item.kind === "attribute"
    ? [{ attribute: item, owner }]
    : item.body.items.flatMap((each) => attributesIn(each, item));
}
