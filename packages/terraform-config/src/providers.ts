// The providers that a configuration uses.
import { join } from "node:path";
import { type Block, blocksOf, type Range } from "@purlin/hcl";
import { traversalOf, unquoted } from "./addresses.js";
import { BUILT_IN_SOURCE, type Mapper, type Mapping, NO_PROVIDER_HINT, normalSource } from "./mapping.js";
import type { Reporter } from "./reporter.js";
import { attributeOf, parseNative, readSource, textOf } from "./files.js";
import { blocksIn, labelOf, type Module, sourceOf } from "./modules.js";

const LOCK_FILE = ".terraform.lock.hcl";

/** Returns the local name of a block's provider, followed by the alias if there is one. */
export function providerNamesOf(block: Block): string[] {
  if (block.type === "provider") return [labelOf(block), textOf(block, "alias") ?? []].flat();
  const written = attributeOf(block, "provider")?.value;
  return (written && traversalOf(unquoted(written))?.map(({ name }) => name)) ?? labelOf(block, 0).split("_", 1);
}

export interface UsedProvider {
  readonly source: string;
  /** Where it is first used. */
  readonly range: Range;
  /** The version in Terraform's lock file. */
  readonly locked: string | undefined;
  /** What all modules ask of its version. Empty if they ask nothing. */
  readonly constraint: string;
}

export async function usedProviders(
  root: string,
  modules: readonly Module[],
  reporter: Reporter,
): Promise<UsedProvider[]> {
  const lock = await readSource(join(root, LOCK_FILE), LOCK_FILE, reporter);
  const entries = lock ? blocksOf(parseNative(lock, reporter), "provider") : [];
  const locked = new Map(entries.map((entry) => [normalSource(labelOf(entry)), textOf(entry, "version")]));
  return [...usedSources(modules)].map(([source, range]) => {
    const constraints = new Set(modules.flatMap((module) => constraintsOn(source, module)));
    return { source, range, locked: locked.get(source), constraint: [...constraints].join(", ") };
  });
}

/** Loads each provider's mapping, by source. The lock file's version takes precedence over the constraints. */
export async function loadMappings(
  root: string,
  modules: readonly Module[],
  mapper: Mapper,
  reporter: Reporter,
): Promise<Map<string, Mapping>> {
  const mappings = new Map<string, Mapping>();
  const loading = (await usedProviders(root, modules, reporter)).map(async ({ source, range, locked, constraint }) => ({
    source,
    range,
    mapping: await mapper(source, locked ?? (constraint || undefined)),
  }));
  for (const { source, range, mapping } of await Promise.all(loading)) {
    const conflicting = [...mappings].find(([, other]) => other.package.name === mapping?.package.name)?.[0];
    if (!mapping) reporter.error(range, `the provider ${source} cannot be loaded`, NO_PROVIDER_HINT);
    else if (conflicting)
      reporter.error(range, `${source} and ${conflicting} would both be the package "${mapping.package.name}"`);
    else mappings.set(source, mapping);
  }
  return mappings;
}

/** Returns the source of each provider that is used, with the range of its first use. */
function usedSources(modules: readonly Module[]): Map<string, Range> {
  const used = new Map<string, Range>();
  for (const module of modules.toReversed()) {
    const use = (name: string, range: Range): unknown =>
      used.has(sourceOf(module, name)) || used.set(sourceOf(module, name), range);
    for (const block of ["provider", "resource", "data"].flatMap((type) => blocksIn(module, type)))
      use(providerNamesOf(block)[0] ?? "", block.typeRange);
    for (const { source: file } of module.files)
      for (const { 1: name = "", index: start } of file.text.matchAll(/\bprovider::([\w-]+)::/g))
        if (module.requirements.has(name)) use(name, { file, start, end: start });
  }
  used.delete(BUILT_IN_SOURCE);
  return used;
}

function constraintsOn(source: string, module: Module): string[] {
  const required = [...module.requirements.values()].filter((each) => each.source === source);
  const configured = blocksIn(module, "provider").filter((block) => sourceOf(module, labelOf(block)) === source);
  return [...required.map(({ version }) => version), ...configured.map((block) => textOf(block, "version"))].flatMap(
    (version) => version ?? [],
  );
}
