import { dirname, join } from "node:path";
import { assertSdkVersion, type Job, pluginFrom, readJsonFile } from "@purlin/language-kit";
import { runTool } from "@purlin/plugin-kit";
import type { DependencyInfo } from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import { go, moduleRoot, SDK_MODULE } from "./go.js";

interface Module extends DependencyInfo {
  readonly isMain: boolean;
  readonly isIndirect: boolean;
  /** The folders of its imported packages, and their parents within the module. */
  readonly folders: Set<string>;
}

const FORMAT = "{{with .Module}}{{.Path}}\t{{.Version}}\t{{.Main}}\t{{.Indirect}}\t{{$.ImportPath}}\t{{$.Dir}}{{end}}";
const PULUMI_PROVIDER = /^github\.com\/pulumi\/pulumi-([\w-]+)\/sdk(\/v\d+)?$/;
/** A module that is not at a tag has a time and a commit in its version, which no plugin is released under. */
const PSEUDO_VERSION = /\d{14}-[\da-f]{12}/;

export async function findPackages(job: Job): Promise<Partial<PackageDependency>[]> {
  const modules = await importedModules(job);
  const sdk = modules.find(({ name }) => name === SDK_MODULE);
  if (sdk) assertSdkVersion(SDK_MODULE, sdk.version, `Run \`go get ${SDK_MODULE}@latest\` in ${job.programDirectory}.`);
  return (await Promise.all(modules.filter((module) => module !== sdk).map(pluginsOf))).flat();
}

export async function findDependencies(job: Job, transitive: boolean): Promise<DependencyInfo[]> {
  const modules = await importedModules(job);
  return modules
    .filter(({ isMain, isIndirect }) => !isMain && (transitive || !isIndirect))
    .map(({ name, version }) => ({ name, version }));
}

/** Goes by what the program imports, which is the same with workspaces, `replace` and vendoring. */
async function importedModules(job: Job): Promise<Module[]> {
  moduleRoot(job);
  const listing = await runTool(await go(job, "list", "-deps", "-e", "-buildvcs=false", "-f", FORMAT, "."), {
    code: "COMPILE_FAILED",
    hint: "Correct that, or run `purlin install`.",
  });
  const modules = new Map<string, Module>();
  for (const line of listing.split("\n")) {
    const [name = "", version = "", main, indirect, importPath = "", directory] = line.split("\t");
    if (!directory) continue;
    const module = modules.get(name) ?? {
      name,
      version,
      isMain: main === "true",
      isIndirect: indirect === "true",
      folders: new Set(),
    };
    modules.set(name, module);
    const depth = importPath.slice(name.length).split("/").length;
    for (let [level, folder] = [0, directory]; level < depth; [level, folder] = [level + 1, dirname(folder)])
      module.folders.add(folder);
  }
  return [...modules.values()];
}

async function pluginsOf({ name, version, folders }: Module): Promise<Partial<PackageDependency>[]> {
  const implied = {
    name: PULUMI_PROVIDER.exec(name)?.[1],
    version: PSEUDO_VERSION.test(version) ? "" : version.replace(/^v|\+incompatible$/g, ""),
  };
  const files = await Promise.all(
    [...folders].map(async (folder) => {
      const path = join(folder, "pulumi-plugin.json");
      const file = await readJsonFile(path);
      return file ? [pluginFrom(file, implied, path)] : [];
    }),
  );
  // Vendoring leaves the file out when the program does not import the package that it is in.
  return files.flat().length > 0 ? files.flat(2) : pluginFrom({ resource: implied.name !== undefined }, implied, name);
}
