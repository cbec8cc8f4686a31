// What depends on what, as far as the text of a module says.
import { build, type Expression } from "@purlin/hcl";
import { referencesIn, unquoted } from "../addresses.js";
import { attributeOf, flagOf } from "../load/files.js";
import type { Module } from "../load/modules.js";
import type { Context, Item } from "./context.js";
import { lifecycleOf } from "./repetition.js";

function isRegistered(item: Item | undefined): boolean {
  return item?.kind === "block" && (item.type === "resource" || item.type === "module");
}

export function listedIn(item: Item | undefined, name: string): Expression[] {
  const list = item?.kind === "block" ? attributeOf(item, name)?.value : undefined;
  return list?.kind === "tuple" ? list.items.map(({ value }) => value) : [];
}

function referencesOf(item: Item | undefined): string[] {
  if (item?.kind !== "block") return item ? referencesIn(item.value) : [];
  return [
    ...item.body.items.flatMap(referencesOf),
    ...listedIn(item, "depends_on").map(unquoted).flatMap(referencesIn),
  ];
}

/** The keys, and all that they lead to where `follows` says so. */
function reached(
  { declarations }: Module,
  keys: readonly string[],
  follows: (item: Item | undefined) => boolean,
): Set<string> {
  const all = new Set(keys);
  for (const key of all)
    if (follows(declarations.get(key))) for (const next of referencesOf(declarations.get(key))) all.add(next);
  return all;
}

/** A program can wait only for resources, so anything else stands for those that it needs itself. */
export function dependenciesOf(item: Item, { module, names, reporter }: Context): Expression[] {
  const keys = listedIn(item, "depends_on").flatMap((written) => {
    const [key = ""] = referencesIn(unquoted(written));
    return module.declarations.has(key) ? key : (reporter.error(written.range, "this is not declared") ?? []);
  });
  return [...reached(module, keys, (each) => !isRegistered(each))]
    .filter((key) => isRegistered(module.declarations.get(key)))
    .map((key) => build.variable(names.of(key)));
}

const createdFirst = new WeakMap<Module, ReadonlySet<string>>();

/** Terraform passes `create_before_destroy` on to all that such a resource needs. */
export function isCreatedFirst(module: Module, key: string): boolean {
  const asksFor = ([, item]: [string, Item]): boolean =>
    item.kind === "block" && flagOf(lifecycleOf(item), "create_before_destroy") === true;
  const keys =
    createdFirst.get(module) ??
    reached(
      module,
      [...module.declarations].filter(asksFor).map(([each]) => each),
      () => true,
    );
  createdFirst.set(module, keys);
  return keys.has(key);
}
