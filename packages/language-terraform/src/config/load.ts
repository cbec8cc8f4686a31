// Loads and checks a whole configuration, so that its faults are known before anything changes.
import { loadModules, type Module, Reporter } from "@purlin/terraform-config";
import { assertNoErrors } from "../errors.js";
import { loadProviders, type ProviderSearch } from "../providers/load.js";
import type { Description } from "../providers/types.js";
import type { ModuleInstaller } from "../sources/installer.js";
import { checkGraph } from "./graph.js";
import { buildTree, type ModuleNode } from "./tree.js";

export interface Configuration {
  /** The folder at which relative paths start. */
  readonly directory: string;
  readonly root: ModuleNode;
  readonly nodes: readonly ModuleNode[];
  /** By source. */
  readonly providers: ReadonlyMap<string, Description>;
}

/** Reads the module in `start` and all that it calls, and fetches those that are remote. */
export async function readModules(installer: ModuleInstaller, start: string, reporter: Reporter): Promise<Module[]> {
  const modules = await loadModules(installer.directory, reporter, {
    start,
    locate: (key, call) => installer.locate(key, call, reporter),
  });
  assertNoErrors(reporter);
  return modules;
}

export async function loadConfiguration(
  installer: ModuleInstaller,
  start: string,
  search: ProviderSearch,
): Promise<Configuration> {
  const reporter = new Reporter();
  const modules = await readModules(installer, start, reporter);
  const providers = await loadProviders(modules, search, reporter);
  assertNoErrors(reporter);
  const nodes = buildTree(modules, providers, reporter);
  assertNoErrors(reporter);
  checkGraph(nodes, providers, installer.packageKey !== undefined, reporter);
  assertNoErrors(reporter);
  return { directory: installer.directory, root: nodes[0] as ModuleNode, nodes, providers };
}
