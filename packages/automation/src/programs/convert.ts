// Makes a project in one language of a program in PCL.
import { readdir } from "node:fs/promises";
import { relative } from "node:path";
import { errnoOf, isJsonObject, isList, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";
import type { PackageSpec } from "@purlin/schema";
import { findProject, type Project, PROJECT_NAME, readPackageSources, recordPackage } from "@purlin/workspace";
import { basename, resolve } from "node:path";
import { linkSdks, sdkFolder } from "../packages/add.js";
import { reportDiagnostics } from "../packages/diagnostics.js";
import { loadSchema } from "../packages/loader.js";
import { failHost, runtimeOf, withHost } from "../packages/sdk.js";
import { resolvePackage } from "../packages/source.js";
import { type Plugins, type ToolOptions, withHostOf, withPlugins } from "../plugins/host.js";
import type { OptionsOf } from "../spec/index.js";
import type { Workspace } from "../workspace.js";

export type ConvertOptions = OptionsOf<"convert"> & ToolOptions;

/** Gives the folder that it has written. The source is never changed. */
export function convert(workspace: Workspace, options: ConvertOptions): Promise<string> {
  const { from, language, out, generateOnly, strict = true } = options;
  return withPlugins(workspace, options, async (plugins) => {
    if (!from || !language || !out)
      throw new PurlinError("USAGE", "--from, --language and --out are all needed", {
        hint: "Write it like: purlin convert --from pcl --language typescript --out app",
      });
    const [runtime, target, { cwd }] = [runtimeOf(language), workspace.resolve(out), workspace.options];
    await assertEmpty(target, out);
    const project = [workspace.project?.directory, workspace.project?.programDirectory].includes(cwd)
      ? workspace.project
      : undefined;
    const name = options.name ?? project?.name ?? basename(cwd).replace(/[^\w.-]/g, "-");
    if (!PROJECT_NAME.test(name))
      throw new PurlinError("USAGE", `"${name}" is not a name for a project`, {
        hint: "Give --name up to 100 letters, digits and the signs _ . -",
      });

    const sourceDirectory = project?.programDirectory ?? cwd;
    const local = await unpublishedPackages(plugins, sourceDirectory);
    const request = {
      ...{ sourceDirectory, targetDirectory: target, strict, loaderTarget: plugins.call.engineAddress },
      project: JSON.stringify({ ...(project && movedSettings(project, target)), name }),
      localDependencies: Object.fromEntries(local.map((spec) => [spec.name, sdkFolder(target, spec)])),
    };
    const { diagnostics } = await withHost(plugins, runtime, ({ client }) =>
      client.generateProject(request, plugins.call).catch(failHost),
    );
    reportDiagnostics(workspace, diagnostics, "CONVERSION_FAILED", "the program cannot be converted");

    const made = await findProject(target);
    if (made?.directory !== target)
      throw new PurlinError("CONVERSION_FAILED", `the ${runtime} host wrote no project into ${out}`);
    for (const [own, source] of workspace.project ? readPackageSources(workspace.project.file) : []) {
      const { spec, pinned } = await resolvePackage(plugins, source);
      await recordPackage(
        (await findProject(target))?.file ?? made.file,
        own,
        pinned,
        spec.parameterization?.baseProvider.name ?? spec.name,
      );
    }
    await withHostOf(plugins, made, async (host) => {
      // A program in PCL has its package blocks already.
      if (local.length > 0 && runtime !== "pcl") await linkSdks(plugins, host, local);
      if (!generateOnly) await host.installDependencies(plugins.call);
    });
    return target;
  });
}

async function assertEmpty(target: string, shown: string): Promise<void> {
  const names = await readdir(target).catch((error: unknown) => (errnoOf(error) === "ENOENT" ? [] : undefined));
  if (names?.length !== 0)
    throw new PurlinError("USAGE", `${shown} is there already, and is not an empty folder`, {
      hint: "Give --out a new folder.",
    });
}

/** Those whose SDK cannot be expected in a registry, since their plugin was not downloaded as it is. */
async function unpublishedPackages(plugins: Plugins, directory: string): Promise<PackageSpec[]> {
  const { directorySource, requiredPackages } = await import("@purlin/pcl");
  const { project } = plugins.workspace;
  const declared = project ? readPackageSources(project.file) : new Map();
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
    // The host meets the same failure, and says where the program names the package.
    const schema = await loadSchema(plugins, request).catch(() => undefined);
    if (schema) specs.push(JSON.parse(schema) as PackageSpec);
  }
  return specs;
}

/** What the new project keeps of the old one, with the paths of plugins as they are from its folder. */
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
