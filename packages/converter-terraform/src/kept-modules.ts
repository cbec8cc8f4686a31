// Decides which calls of remote modules stay packages, so that nobody has to maintain a converted copy.
import { type Block, attributesOf } from "@purlin/hcl";
import {
  addressOf,
  blocksIn,
  isLocalModuleSource,
  keyOf,
  labelOf,
  type Module,
  type ModuleMapper,
  type ModuleMapping,
  type Reporter,
  textOf,
} from "@purlin/terraform-config";
import { Graph, referencesOf } from "./graph.js";

export interface KeptModule extends ModuleMapping {
  /** The folders in `.terraform/modules` that it needs. */
  readonly folders: readonly string[];
}

export interface Surroundings {
  readonly root: Module;
  readonly graph: Graph;
  readonly workspace: string;
  /** The names of the providers' packages. */
  readonly takenNames: readonly string[];
}

/** Returns the package of each call that keeps one, and warns of each that is converted after all. */
export async function keepRemoteModules(
  surroundings: Surroundings,
  mapper: ModuleMapper,
  reporter: Reporter,
): Promise<Map<Block, KeptModule>> {
  const kept = new Map<Block, KeptModule>();
  const converted = new Set<Block>();
  const packages = new Map<string, KeptModule | undefined>();
  const taken = new Set(["pulumi", "terraform", ...surroundings.takenNames]);

  async function packageOf(call: Block, callee: Module): Promise<KeptModule | undefined> {
    const [source = "", version = ""] = ["source", "version"].map((name) => textOf(call, name));
    const identity = JSON.stringify([source, version]);
    if (!packages.has(identity)) {
      const wanted =
        labelOf(call)
          .toLowerCase()
          .replace(/[^a-z\d]+/g, "-")
          .replace(/^[^a-z]+|-$/g, "") || "module";
      let name = wanted;
      while (taken.has(name)) name += "-module";
      taken.add(name);
      const folders = [...new Set(modulesIn(callee).flatMap((module) => installedFolder(module) ?? []))];
      const mapping = await mapper({ name, source, version, key: folders[0]?.split("/").at(-1) ?? "" });
      packages.set(identity, mapping && { ...mapping, folders });
    }
    return packages.get(identity);
  }

  async function visit(module: Module, above: readonly Call[]): Promise<void> {
    for (const block of blocksIn(module, "module")) {
      const callee = module.callees.get(labelOf(block));
      if (!callee) continue;
      const path = [...above, { module, block }];
      if (!isLocalModuleSource(textOf(block, "source") ?? "") && installedFolder(callee) && !converted.has(block)) {
        const obstacle = obstacleTo(callee, path, surroundings);
        const found = obstacle ? undefined : await packageOf(block, callee);
        if (found) {
          kept.set(block, found);
          continue;
        }
        kept.delete(block);
        converted.add(block);
        reporter.warn(
          block.typeRange,
          `this module is converted too, because ${obstacle ?? "it cannot be loaded as a package"}`,
        );
      }
      await visit(callee, path);
    }
  }
  await visit(surroundings.root, []);
  return kept;
}

interface Call {
  readonly module: Module;
  readonly block: Block;
}

/** Returns a module and all that it calls. */
export function modulesIn(start: Module): Module[] {
  const all = new Set([start]);
  for (const module of all) for (const callee of module.callees.values()) all.add(callee);
  return [...all];
}

function installedFolder({ folder }: Module): string | undefined {
  return /^\.terraform\/modules\/[^/]+/.exec(folder)?.[0];
}

/** A package is one component that waits for all of its inputs, and that its caller cannot see into. */
function obstacleTo(callee: Module, path: readonly Call[], { graph, workspace }: Surroundings): string | undefined {
  const inside = modulesIn(callee);
  if (path.some(usesItsOwnOutput)) return "its arguments need its own outputs";
  if (path.some((_, at) => isNamedInside(path.slice(at)))) return 'a "moved" or an "import" names something in it';
  const alone = new Graph(callee);
  const isCreatedFirstForOthers = (module: Module, key: string): boolean =>
    graph.createdFirst(module, key) !== false && alone.createdFirst(module, key) === false;
  if (
    inside.some((module) =>
      blocksIn(module, "resource").some((block) => isCreatedFirstForOthers(module, keyOf(block) ?? "")),
    )
  )
    return '"create_before_destroy" reaches it from outside';
  const readsWorkspace = inside.some(({ files }) =>
    files.some(({ source }) => /\b(terraform|tofu)\.workspace\b/.test(source.text)),
  );
  return readsWorkspace && workspace !== "default" ? "it reads the name of the workspace" : undefined;
}

function usesItsOwnOutput({ module, block }: Call): boolean {
  const reached = new Set(referencesOf(block).map(({ key }) => key));
  for (const key of reached) for (const next of referencesOf(module.declarations.get(key))) reached.add(next.key);
  return reached.has(keyOf(block) ?? "");
}

/** Whether the module in which a path of calls starts has an address that goes on past its end. */
function isNamedInside(path: readonly Call[]): boolean {
  const blocks = path[0] ? ["moved", "import"].flatMap((type) => blocksIn((path[0] as Call).module, type)) : [];
  return blocks
    .flatMap(({ body }) => attributesOf(body).filter(({ name }) => name === "from" || name === "to"))
    .map(({ value }) => addressOf(value))
    .some(
      (address) =>
        address &&
        (address.resource ?? address.modules.length > path.length) &&
        path.every(({ block }, at) => address.modules[at]?.name === labelOf(block)),
    );
}
