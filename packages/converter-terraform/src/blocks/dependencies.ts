// The dependencies between a module's declarations, read from their references.
import { build, type Expression } from "@purlin/hcl";
import { attributeOf, flagOf, type Module, referencesIn, unquoted } from "@purlin/terraform-config";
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

/** Returns the keys and their transitive references. Only declarations that `follows` accepts are followed. */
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

/**
 * Converts `depends_on`. A program can depend only on resources, so any other entry becomes the resources that it uses.
 */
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

/**
 * Whether a resource has `create_before_destroy`. Terraform passes it on to everything that such a resource depends on.
 */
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
