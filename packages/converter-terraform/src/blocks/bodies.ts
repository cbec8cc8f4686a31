// Converts the attributes and nested blocks of a resource, a data source or a provider to inputs.
import {
  type Attribute,
  type Block,
  blocksOf,
  type Body,
  build,
  didYouMean,
  type Expression,
  NOWHERE,
  type Range,
} from "@purlin/hcl";
import { attributeOf, blocksOfJson, isJson, labelOf, unquoted } from "@purlin/terraform-config";
import { isNull, NULL_LITERAL, record } from "../expressions/code.js";
import { conform } from "../expressions/conform.js";
import { iterate } from "../expressions/loops.js";
import { type Scope, withBound } from "../expressions/scope.js";
import { translateWhole } from "../expressions/translate.js";
import { failureAt, Unconvertible } from "../reporter.js";
import { ANY, type Shape, type ShapeOf } from "../shapes.js";
import type { Item } from "./context.js";
import { withComments } from "./syntax.js";

type Target = ShapeOf<"object">;

export function nameOf(item: Item): string {
  return item.kind === "attribute" ? item.name : item.type === "dynamic" ? labelOf(item) : item.type;
}

export function rangeOf(item: Item): Range {
  return item.kind === "attribute" ? item.nameRange : item.typeRange;
}

/** Converts a body to inputs. `failures` has failing code for each argument that the schema does not know. */
export function inputsOf(
  items: readonly Item[],
  target: Target,
  scope: Scope,
): { inputs: Attribute[]; failures: Expression[] } {
  const inputs: Attribute[] = [];
  const failures: Expression[] = [];
  for (const [name, group] of grouped(items)) {
    if (target.computed?.has(name) && group[0].kind === "attribute") {
      failures.push(unlessSet(group[0], NULL_LITERAL, scope));
      continue;
    }
    const add = (code: Expression): unknown =>
      inputs.push(withComments(build.attribute(target.names?.get(name) ?? name, code), group[0]));
    scope.module.reporter.attempt(
      () => add(valueOf(name, group, target, scope)),
      (failure) => (target.attributes.has(name) ? add(failure) : failures.push(failure)),
    );
  }
  return { inputs, failures };
}

/** Returns code that gives `value`, and fails if a computed attribute is set to anything but null. */
function unlessSet({ name, nameRange, value: written }: Attribute, value: Expression, scope: Scope): Expression {
  const failure = failureAt(nameRange, `only the provider can set "${name}"`);
  return build.conditional(isNull(translateWhole(written, scope).code), value, failure);
}

export function objectOf(inputs: readonly Attribute[], dangling?: Body["dangling"]): Expression {
  const items = inputs.map(({ name, value, leading, trailing }) => ({
    key: build.literal(name),
    value,
    leading,
    trailing,
  }));
  return { kind: "object", items, dangling, range: NOWHERE };
}

function grouped(items: readonly Item[]): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) if (!groups.get(nameOf(item))?.push(item)) groups.set(nameOf(item), [item]);
  return groups;
}

function valueOf(name: string, group: readonly [Item, ...Item[]], owner: Target, scope: Scope): Expression {
  const [first] = group;
  const target = owner.attributes.get(name);
  if (!target)
    throw new Unconvertible(
      rangeOf(first),
      `the provider has no argument "${name}" here`,
      didYouMean(name, owner.attributes.keys()),
    );
  const element = "element" in target ? target.element : target;
  const blocks = group.flatMap((item) => (item.kind === "block" ? [item] : blocksIn(item, target, scope)));
  if (first.kind === "attribute" && blocks.length === 0)
    return conform(scope.translate(first.value, scope), target).code;
  if (element.kind !== "object") throw new Unconvertible(rangeOf(first), `"${name}" is an attribute, and not a block`);
  if (target.kind === "map") {
    const maps = blocks.map((block) => expand(block, element, scope, true));
    return maps.length === 1 && maps[0] ? maps[0] : build.call("merge", ...maps);
  }
  const list = joinLists(blocks.map((block) => expand(block, element, scope, false)));
  if ("element" in target && !target.isSingle) return list;
  return list.kind === "tuple" && list.items.length === 1
    ? (list.items[0]?.value ?? NULL_LITERAL)
    : build.call("singleOrNone", list);
}

/** Reads a JSON attribute as nested blocks if the schema says so. JSON has no syntax for blocks. */
function blocksIn(attribute: Attribute, target: Shape, scope: Scope): Block[] {
  const { name, value } = attribute;
  const element = target.kind === "list" ? target.element : target;
  const objects = value.kind === "tuple" ? value.items.map((item) => item.value) : [value];
  const areBlocks = isJson(attribute) && element.kind === "object" && objects.every(({ kind }) => kind === "object");
  return areBlocks ? blocksOfJson(name, value, 0, scope.module.reporter) : [];
}

function joinLists(lists: readonly Expression[]): Expression {
  const runs: Expression[] = [];
  for (const list of lists) {
    const last = runs.at(-1);
    if (last?.kind === "tuple" && list.kind === "tuple")
      runs[runs.length - 1] = { ...last, items: [...last.items, ...list.items] };
    else runs.push(list);
  }
  return runs.length === 1 && runs[0] ? runs[0] : build.call("concat", ...runs);
}

/** Converts a nested block. What cannot be converted fails only if the block is there, which a dynamic one may not be. */
function contentOf({ body }: Block, target: Target, scope: Scope): Expression {
  const { inputs, failures } = inputsOf(body.items, target, scope);
  return unlessFailed(failures, objectOf(inputs, body.dangling));
}

/** Returns code that gives `value` unless one of the `failures` of `inputsOf` happens. */
export function unlessFailed(failures: readonly Expression[], value: Expression): Expression {
  return failures.reduceRight(
    (result, failure) => (failure.kind === "conditional" ? { ...failure, whenTrue: result } : failure),
    value,
  );
}

/** Converts a static or dynamic block to a list of objects, or to a map of them by label. */
function expand(block: Block, target: Target, scope: Scope, isLabelled: boolean): Expression {
  if (block.type !== "dynamic") {
    const content = contentOf(block, target, scope);
    return isLabelled ? build.object([[labelOf(block), content]]) : build.tuple([content]);
  }
  const source = attributeOf(block, "for_each")?.value;
  const [content] = blocksOf(block.body, "content");
  if (!source || !content) throw new Unconvertible(block.typeRange, 'a dynamic block needs "for_each" and "content"');
  const written = attributeOf(block, "iterator")?.value;
  const iterator = written && unquoted(written);
  const name = iterator?.kind === "variable" ? iterator.name : labelOf(block);
  const labels = attributeOf(block, "labels")?.value;
  const iteration = {
    collection: scope.translate(source, scope),
    keyName: "key",
    valueName: name,
    range: source.range,
  };
  return iterate(iteration, scope, (key, value, around) => {
    const inner = withBound(around, [[name, record(Object.entries({ key, value }))]]);
    const label = isLabelled && labels ? inner.translate(build.index(labels, build.literal(0)), inner).code : undefined;
    return { key: label, value: { code: contentOf(content, target, inner), shape: ANY } };
  }).code;
}
