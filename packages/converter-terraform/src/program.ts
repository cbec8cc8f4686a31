// Converts a configuration to a PCL project.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join, posix, relative, resolve } from "node:path";
import { Names } from "@purlin/codegen-core";
import { type Diagnostic, NOWHERE } from "@purlin/hcl";
import { present } from "@purlin/model";
import { printPackageBlock } from "@purlin/pcl";
import { isInside } from "@purlin/plugin-kit";
import type { ConvertProgramRequest } from "@purlin/protocol/pulumi/converter";
import {
  automaticFiles,
  blocksIn,
  labelOf,
  loadMappings,
  loadModules,
  readValues,
  type Mapper,
  type Module,
  type ModuleMapper,
  variableOf,
} from "@purlin/terraform-config";
import { PACKAGE, toJson } from "@purlin/terraform-functions";
import type { Calls, Configuration, Converted, Pass } from "./blocks/context.js";
import { convertModule } from "./blocks/module.js";
import { settingOf } from "./blocks/settings.js";
import { copyOtherFiles } from "./copy.js";
import { Graph } from "./graph.js";
import { keepRemoteModules } from "./kept-modules.js";
import { camelName } from "./names.js";
import { ORIGINS_FILE, originsOf } from "./origins.js";
import { Reporter } from "./reporter.js";
import { describeShape } from "./shapes.js";
import { optionsIn, stackFileOf } from "./stack-config.js";

const MAX_PASSES = 100;

/** Nothing is written if there is an error among the diagnostics. */
export async function convertProgram(
  request: ConvertProgramRequest,
  mapper: Mapper,
  moduleMapper: ModuleMapper,
): Promise<Diagnostic[]> {
  const { sourceDirectory: source, targetDirectory: target } = request;
  const project = request.generatedProjectDirectory || target;
  const reporter = new Reporter();
  const { varFiles, convertsModules } = optionsIn(request.args, reporter);
  const modules = await loadModules(source, reporter);
  const root = modules.at(-1);
  if (!root || reporter.hasErrors) return reporter.diagnostics;
  const values = await readValues(
    source,
    root,
    await automaticFiles(source, varFiles?.files ?? [], reporter),
    reporter,
  );
  const stack = varFiles && { name: varFiles.stack, values: await readValues(source, root, varFiles.files, reporter) };
  const mappings = await loadMappings(source, modules, mapper, reporter);
  if (reporter.hasErrors) return reporter.diagnostics;

  const [graph, workspace] = [new Graph(root), await workspaceOf(source)];
  const takenNames = [...mappings.values()].map((mapping) => mapping.package.name);
  const kept = convertsModules
    ? new Map<never, never>()
    : await keepRemoteModules({ root, graph, workspace, takenNames }, moduleMapper, reporter);
  const taken = new Names([], { ignoresCase: true });
  const folderFor = ({ folder }: Module): string => `modules/${taken.claim(camelName(posix.basename(folder)))}`;
  const folders = new Map(modules.map((module) => [module, module === root ? "" : folderFor(module)]));
  const configuration: Configuration = {
    root,
    graph,
    kept,
    mappings,
    values,
    stack,
    workspace,
    folderOf: (module) => folders.get(module) ?? "",
    // Modules inside the source folder are copied into the project. Others are referred to where they are.
    pathOf: ({ folder }) =>
      isInside(resolve(source, folder), source) ? folder : relative(project, resolve(source, folder)),
  };
  const converted = convertAll(configuration, reporter);
  if (reporter.hasErrors) return reporter.diagnostics;
  const files = projectFiles(basename(source), configuration, converted, reporter);
  files.set(ORIGINS_FILE, JSON.stringify(originsOf(configuration, converted)));
  for (const [path, text] of files) {
    await mkdir(dirname(join(target, path)), { recursive: true });
    await writeFile(join(target, path), text);
  }
  await copyOtherFiles({ source, target, project, modules: [...converted.keys()], kept: [...kept.values()] }, reporter);
  return reporter.diagnostics;
}

async function workspaceOf(source: string): Promise<string> {
  const selected = await readFile(join(source, ".terraform/environment"), "utf8").catch(() => "");
  return selected.trim() || "default";
}

/**
 * Converts all modules. The shapes of arguments and outputs depend on each other, so passes repeat until none changes.
 */
function convertAll(configuration: Configuration, reporter: Reporter): Map<Module, Converted> {
  const calls = new Map<Module, Calls>();
  const describeCalls = (): string =>
    JSON.stringify(
      [...calls.values()].map(({ variables, providers }) => [
        [...variables.values()].map(({ shape, ...rest }) => [describeShape(shape), rest]),
        [...providers],
      ]),
    );
  for (let count = 0; count < MAX_PASSES; count++) {
    const before = describeCalls();
    const converted = new Map<Module, Converted>();
    const pass: Pass = {
      ...configuration,
      reporter: new Reporter(),
      callsOf(module) {
        const known = calls.get(module) ?? { variables: new Map(), providers: new Set() };
        calls.set(module, known);
        return known;
      },
      convert(module) {
        const made = converted.get(module) ?? convertModule(module, pass);
        converted.set(module, made);
        return made;
      },
    };
    try {
      pass.convert(configuration.root);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      break;
    }
    if (describeCalls() !== before) continue;
    reporter.add(...pass.reporter.diagnostics);
    return converted;
  }
  reporter.error(NOWHERE, "the configuration has too long a chain of local values or modules that use one another");
  return new Map();
}

function projectFiles(
  folder: string,
  configuration: Configuration,
  converted: ReadonlyMap<Module, Converted>,
  reporter: Reporter,
): Map<string, string> {
  const { root, mappings, kept } = configuration;
  const files = new Map<string, string>();
  for (const [module, { files: own }] of converted) {
    const written = [...own].filter(([, text]) => text !== "");
    // A component's folder needs at least one file.
    for (const [name, text] of written.length > 0 ? written : [["main.pp", ""] as const])
      files.set(posix.join(configuration.folderOf(module), name), text);
  }
  const packages = new Map<string, object | string>();
  if ([...files.values()].some((text) => text.includes(`"${PACKAGE}:index:`))) packages.set(PACKAGE, PACKAGE);
  for (const { package: own } of [...mappings.values(), ...kept.values()]) {
    const { name, version, baseProvider, parameter, parameters } = own;
    // Only `terraform-provider` needs a version, to tell ours from Pulumi's.
    const isProvider = [...mappings.values()].some((mapping) => mapping.package === own);
    packages.set(name, { source: baseProvider.name, ...(isProvider && { version: baseProvider.version }), parameters });
    files.set(
      `${name}.package.pp`,
      printPackageBlock({ ...baseProvider, parameterization: { name, version, value: parameter } }),
    );
  }
  const config = blocksIn(root, "variable").flatMap((block) => {
    const { ofProject } = settingOf(variableOf(block, reporter), labelOf(block), configuration);
    return ofProject === undefined ? [] : [[labelOf(block), { value: toJson(ofProject) }] as const];
  });
  const stackFile = stackFileOf(configuration, reporter);
  if (stackFile) files.set(...stackFile);
  const settings = present({ packages: Object.fromEntries(packages), config: Object.fromEntries(config) });
  const name = folder.replace(/[^\w.-]/g, "-").slice(0, 100) || "converted";
  // JSON is valid YAML.
  return files.set("Pulumi.yaml", JSON.stringify({ name, runtime: "pcl", ...settings }));
}
