import { readdir } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { PurlinError } from "@purlin/model";
import type { LanguageHost } from "@purlin/plugin-host";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";
import type { PackageSpec } from "@purlin/schema";
import { findPluginProject, type Project, recordPackage } from "@purlin/workspace";
import { declaredPackages } from "../session/declared.js";
import { type Plugins, withHostOf } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { assertValid, type PackageOptions } from "./inspect.js";
import { failHost, runtimeOf, withHost, writeSdk } from "./sdk.js";
import { type ResolvedPackage, resolvePackage, sourceFrom } from "../session/source.js";
import { lockTerraformProviders } from "../session/terraform.js";

/** The project or the plugin that a package is added to. */
export type Owner = Pick<
  Project,
  "file" | "directory" | "runtime" | "runtimeOptions" | "programDirectory" | "entryPoint"
>;

export interface AddedPackage {
  readonly name: string;
  readonly version: string | undefined;
  /** The SDK's folder. */
  readonly directory: string;
  /** The import lines that a program needs. Empty outside a project. */
  readonly importInstructions: string;
}

export function addPackage(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package add"> = {},
): Promise<AddedPackage> {
  return withPlugins(workspace, options, async (plugins) => {
    const { cwd, project: isInMemory } = workspace.options;
    const plugin = workspace.project?.directory === cwd ? undefined : await pluginAsOwner(cwd);
    const owner = plugin ?? (options.language ? workspace.project : workspace.requireProject());
    const runtime = options.language ? runtimeOf(options.language) : (owner?.runtime ?? "");
    if (!runtime) throw new PurlinError("NO_RUNTIME", "the project has no `runtime` to generate an SDK for");
    if (owner && runtime !== owner.runtime)
      throw new PurlinError("USAGE", `--language is ${runtime}, and the project's runtime is ${owner.runtime}`, {
        hint: "Leave it out, or run `purlin package gen-sdk`.",
      });
    if (owner && !plugin && isInMemory)
      throw new PurlinError("USAGE", "a project in memory has no file to record a package in", {
        hint: "Use generateSdk.",
      });

    const resolved = await resolvePackage(plugins, await sourceFrom(source, options, owner));
    await assertValid(plugins, resolved.document);
    const { spec, pinned } = resolved;
    const directory = sdkFolder(owner?.directory ?? cwd, spec);
    const added = { name: spec.name, version: spec.version, directory, importInstructions: "" };
    if (!owner) {
      await withHost(plugins, runtime, (host) => writeSdk(plugins, host, packable(spec), directory, { local: true }));
      return added;
    }
    // The install that follows would fail on a recorded SDK that a fresh clone does not have.
    const folders = await readdir(dirname(directory)).catch((): string[] => []);
    const isMissing = (name: string): boolean => !folders.some((folder) => `-${folder}`.endsWith(`-${name}`));
    await restoreSdks(plugins, owner, (name) => name !== spec.name && isMissing(name));
    return withHostOf(plugins, owner, async (host) => {
      const importInstructions = await linkSdks(plugins, host, [spec]);
      await recordPackage(owner.file, spec.name, pinned, dependencyOf(spec).name);
      await host.installDependencies({ ...plugins.call, isPlugin: plugin !== undefined });
      return { ...added, importInstructions };
    });
  });
}

export async function pluginAsOwner(directory: string): Promise<Owner | undefined> {
  const plugin = await findPluginProject(directory, "PulumiPlugin");
  return plugin && { ...plugin, directory, programDirectory: directory, entryPoint: "." };
}

/** Generates and links the SDK of each package that the file records. */
export async function restoreSdks(
  plugins: Plugins,
  owner: Owner,
  isWanted = (_name: string): boolean => true,
): Promise<void> {
  const packages: ResolvedPackage[] = [];
  for (const [name, source] of await declaredPackages(owner))
    if (isWanted(name)) packages.push(await resolvePackage(plugins, source));
  if (packages.length === 0) return;
  for (const { document } of packages) await assertValid(plugins, document);
  const specs = packages.map(({ spec }) => spec);
  await withHostOf(plugins, owner, (host) => linkSdks(plugins, host, specs));
}

/** Generates each SDK into `sdks` beside the project file, and links it to the program. Returns the import lines. */
export async function linkSdks(plugins: Plugins, host: LanguageHost, specs: readonly PackageSpec[]): Promise<string> {
  const { info, client } = host;
  const { engineAddress: loaderTarget, signal } = plugins.call;
  await lockTerraformProviders(info.rootDirectory, specs, plugins.host.isFrozen);
  for (const spec of specs) plugins.schemas.set(spec.name, JSON.stringify(packable(spec)));
  const packages = [];
  for (const spec of specs) {
    const directory = sdkFolder(info.rootDirectory, spec);
    await writeSdk(plugins, host, packable(spec), directory, { local: true });
    packages.push({ package: dependencyOf(spec), path: relative(info.rootDirectory, directory) });
  }
  const linked = await client
    .link({ info, loaderTarget, packages }, { signal })
    .catch(ignoreUnimplemented)
    .catch(failHost);
  return linked?.importInstructions ?? "";
}

export function sdkFolder(root: string, { namespace, name }: PackageSpec): string {
  return join(root, "sdks", (namespace ? `${namespace}-${name}` : name).replace(/[^\w-]/g, "_"));
}

/** Sets `supportPack`. Without it, Pulumi's own hosts write a placeholder where the SDK's version goes. */
export function packable(spec: PackageSpec): PackageSpec {
  return { ...spec, meta: { ...spec.meta, supportPack: true } };
}

function dependencyOf(spec: PackageSpec): PackageDependency {
  const { name, version = "", pluginDownloadURL: server = "", parameterization, extensionParameterization } = spec;
  const base = parameterization ?? extensionParameterization;
  const own = base && { name, version, value: Buffer.from(base.parameter ?? "", "base64") };
  return {
    kind: "resource",
    server,
    checksums: {},
    ...(base?.baseProvider ?? { name, version }),
    parameterization: parameterization && own,
    extension: extensionParameterization && own,
  };
}
