// Writes a project in another language, from a PCL program or from what a converter turns into PCL.
import { appendFile, cp, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { errnoOf, isJsonObject, isList, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import type { PackageSpec } from "@purlin/schema";
import { findProject, type Project, PROJECT_NAME, recordPackage } from "@purlin/workspace";
import { linkSdks, packable, sdkFolder } from "../packages/add.js";
import { isError, reportDiagnostics } from "../packages/diagnostics.js";
import { declaredPackages } from "../session/declared.js";
import { loadSchema } from "../session/loader.js";
import { failHost, runtimeOf, withHost } from "../packages/sdk.js";
import { resolvePackage } from "../session/source.js";
import { type Plugins, type ToolOptions, withHostOf } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { assertCompiles } from "./compile.js";
import { inSource, ORIGINS_FILE } from "./origins.js";
import { converterName, readMappings, withConverter } from "./converter.js";

export interface ConvertOptions extends OptionsOf<"convert">, ToolOptions {
  /** Arguments for the converter. */
  readonly args?: readonly string[] | undefined;
}

/** A program in PCL. */
interface Source {
  readonly directory: string;
  /** The project whose program this is, if there is one. */
  readonly project: Project | undefined;
  /** The project whose file says where the program's packages come from. */
  readonly owner: Project | undefined;
  /** Whether a converter wrote it. Then its files other than PCL are copied too. */
  readonly isConverted: boolean;
}

interface Target {
  readonly directory: string;
  readonly runtime: string;
}

/** Converts the program here into a new project, and returns its folder. The source is never changed. */
export function convert(workspace: ToolWorkspace, options: ConvertOptions): Promise<string> {
  const { from, language, out, name, args = [], mappings = [] } = options;
  return withPlugins(workspace, options, async (plugins) => {
    if (!from || !language || !out)
      throw new PurlinError("USAGE", "--from, --language and --out are all needed", {
        hint: "Write it like: purlin convert --from pcl --language typescript --out app",
      });
    if (name !== undefined) assertProjectName(name);
    const target = { directory: workspace.resolve(out), runtime: runtimeOf(language) };
    await assertEmpty(target.directory, out);
    if (converterName(from) !== "pcl") await convertWith(plugins, from, target, options);
    else if (args.length > 0 || mappings.length > 0)
      throw new PurlinError("USAGE", "arguments and --mappings are for a converter, and PCL needs none");
    else {
      const {
        project: owner,
        options: { cwd },
      } = workspace;
      const project = [owner?.directory, owner?.programDirectory].includes(cwd) ? owner : undefined;
      const source = { directory: project?.programDirectory ?? cwd, project, owner, isConverted: false };
      await writeProject(plugins, source, target, options);
    }
    return target.directory;
  });
}

async function convertWith(plugins: Plugins, from: string, target: Target, options: ConvertOptions): Promise<void> {
  const { workspace, call } = plugins;
  await readMappings(plugins, options.mappings ?? []);
  const scratch = await mkdtemp(join(tmpdir(), "purlin-convert-"));
  try {
    const request = {
      sourceDirectory: workspace.options.cwd,
      targetDirectory: scratch,
      generatedProjectDirectory: target.directory,
      mapperTarget: call.engineAddress,
      loaderTarget: call.engineAddress,
      args: [...(options.args ?? [])],
    };
    const { diagnostics } = await withConverter(plugins, from, (client) => client.convertProgram(request, call));
    try {
      if (diagnostics.some(isError)) return;
      const found = await findProject(scratch);
      const project = found?.directory === scratch ? found : undefined;
      const source = { directory: project?.programDirectory ?? scratch, project, owner: project, isConverted: true };
      await writeProject(plugins, source, target, options);
    } finally {
      // The converter's warnings are printed last, so that package managers' output does not bury them.
      reportDiagnostics(workspace, diagnostics, "CONVERSION_FAILED", "the program cannot be converted");
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function writeProject(plugins: Plugins, source: Source, target: Target, options: ConvertOptions): Promise<void> {
  const { workspace, call } = plugins;
  const { project, owner } = source;
  const { directory, runtime } = target;
  const name = options.name ?? project?.name ?? basename(workspace.options.cwd).replace(/[^\w.-]/g, "-");
  assertProjectName(name);
  const local = await unpublishedPackages(plugins, source);
  // The program has to import each SDK by the name that it is generated with.
  for (const spec of local) plugins.schemas.set(spec.name, JSON.stringify(packable(spec)));
  const request = {
    sourceDirectory: source.directory,
    targetDirectory: directory,
    strict: options.strict ?? true,
    loaderTarget: call.engineAddress,
    project: JSON.stringify({ ...(project && movedSettings(project, directory)), name }),
    localDependencies: Object.fromEntries(local.map((spec) => [spec.name, sdkFolder(directory, spec)])),
  };
  const { diagnostics } = await withHost(plugins, runtime, ({ client }) =>
    client.generateProject(request, call).catch(failHost),
  );
  const located = await inSource(diagnostics, source.directory);
  reportDiagnostics(workspace, located, "CONVERSION_FAILED", "the program cannot be converted");

  const made = await findProject(directory);
  if (made?.directory !== directory)
    throw new PurlinError("CONVERSION_FAILED", `the ${runtime} host wrote no project into ${directory}`);
  if (source.isConverted) await copyOtherFiles(workspace, source.directory, target);
  for (const [own, given] of await declaredPackages(owner)) {
    // A converter has settled the versions, and to ask again would start each provider once more.
    const known = source.isConverted ? local.find((spec) => spec.name === own) : undefined;
    const { spec, pinned } = known ? { spec: known, pinned: given } : await resolvePackage(plugins, given);
    const { file } = (await findProject(directory)) ?? made;
    await recordPackage(file, own, pinned, spec.parameterization?.baseProvider.name ?? spec.name);
  }
  await withHostOf(plugins, made, async (host) => {
    // A program in PCL has its package blocks already.
    if (local.length > 0 && runtime !== "pcl") await linkSdks(plugins, host, local);
    if (!options.generateOnly) await host.installDependencies(call);
  });
  await assertCompiles(plugins, runtime, request, !options.generateOnly);
}

function assertProjectName(name: string): void {
  if (!PROJECT_NAME.test(name))
    throw new PurlinError("USAGE", `"${name}" is not a name for a project`, {
      hint: "Give --name up to 100 letters, digits and the signs _ . -",
    });
}

/** Copies the files that the program reads, such as templates. */
async function copyOtherFiles(workspace: ToolWorkspace, from: string, { directory, runtime }: Target): Promise<void> {
  for (const entry of await readdir(from, { recursive: true, withFileTypes: true })) {
    const path = relative(from, join(entry.parentPath, entry.name));
    if (entry.isDirectory() || path === ORIGINS_FILE || /\.pp$|^Pulumi\.(ya?ml|json)$/.test(path)) continue;
    const isInTheWay =
      existsSync(join(directory, path)) ||
      (path === "sdks" && entry.isSymbolicLink()) ||
      (runtime === "go" && /^[^/]+\.go$/.test(path));
    // Without the source's rules, a copied key that git had ignored would be committed.
    if (isInTheWay && path === ".gitignore") await appendFile(join(directory, path), await readFile(join(from, path)));
    else if (isInTheWay) workspace.notify(`${path} was not copied, since it would be taken for a part of the program`);
    else await cp(join(from, path), join(directory, path));
  }
}

async function assertEmpty(target: string, shown: string): Promise<void> {
  const names = await readdir(target).catch((error: unknown) => (errnoOf(error) === "ENOENT" ? [] : undefined));
  if (names?.length !== 0)
    throw new PurlinError("USAGE", `${shown} is there already, and is not an empty folder`, {
      hint: "Give --out a new folder.",
    });
}

/**
 * Returns the packages that need a local SDK: those that are parameterized, declared in the project, or not from the
 * cache.
 */
async function unpublishedPackages(plugins: Plugins, { directory, owner }: Source): Promise<PackageSpec[]> {
  const { directorySource, requiredPackages } = await import("@purlin/pcl");
  const declared = await declaredPackages(owner);
  const specs: PackageSpec[] = [];
  for (const { name, version, downloadUrl, parameterization } of await requiredPackages(directorySource(directory))) {
    const found = await plugins.host.find({ kind: "resource", name, version });
    if (!parameterization && !declared.has(name) && (found?.source ?? "cache") === "cache") continue;
    const parameters = parameterization && {
      ...parameterization,
      value: Buffer.from(parameterization.value, "base64"),
    };
    const request = {
      package: name,
      version: version ?? "",
      downloadUrl: downloadUrl ?? "",
      parameterization: parameters,
    };
    // A failure is ignored here. The host meets it too, and reports where the program names the package.
    const schema = await loadSchema(plugins, request).catch(() => undefined);
    if (schema) specs.push(JSON.parse(schema) as PackageSpec);
  }
  return specs;
}

/** Returns the settings that the new project keeps, with the paths of plugins made relative to its folder. */
function movedSettings({ file, directory }: Project, target: string): JsonObject {
  const dropped = ["runtime", "main", "packages", "packageSchemas", "stackConfigDir"];
  const kept = Object.fromEntries(Object.entries(file.value).filter(([key]) => !dropped.includes(key)));
  const moved = (entry: Json): Json =>
    isJsonObject(entry) && typeof entry.path === "string"
      ? { ...entry, path: relative(target, resolve(directory, entry.path)) }
      : entry;
  if (!isJsonObject(kept.plugins)) return kept;
  return { ...kept, plugins: mapValues(kept.plugins, (entries) => (isList(entries) ? entries.map(moved) : entries)) };
}
