import { randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { hostFailure, type LanguageHost, sourceInfo } from "@purlin/plugin-host";
import type { PackageSpec } from "@purlin/schema";
import validVersion from "semver/functions/valid.js";
import { type Plugins, type ToolOptions, withPlugins } from "../plugins/host.js";
import type { ToolWorkspace } from "../workspace.js";
import { reportDiagnostics } from "./diagnostics.js";
import { assertValid, type PackageOptions } from "./inspect.js";
import { resolvePackage, sourceFrom } from "./source.js";

export const SDK_LANGUAGES = ["nodejs", "python", "go"] as const;
const RUNTIMES: ReadonlyMap<string, string> = new Map([
  ...["typescript", "javascript", "ts", "js"].map((name) => [name, "nodejs"] as const),
  ...["csharp", "c#"].map((name) => [name, "dotnet"] as const),
]);

export function runtimeOf(language: string): string {
  return RUNTIMES.get(language.toLowerCase()) ?? language.toLowerCase();
}

/** Gives the folders that it has written. Each takes the place of what was there. */
export function generateSdk(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package gen-sdk"> = {},
): Promise<string[]> {
  const { language = "all", out = "sdk", version, local = false, overlays } = options;
  return withPlugins(workspace, options, async (plugins) => {
    if (version !== undefined && !validVersion(version))
      throw new PurlinError("INVALID_VERSION", `"${version}" is not a version`, { hint: "Write it like 1.2.3." });
    const { document, spec } = await resolvePackage(plugins, sourceFrom(source, options));
    await assertValid(plugins, document);
    const folders = [];
    for (const runtime of language === "all" ? SDK_LANGUAGES : [runtimeOf(language)]) {
      const directory = join(workspace.resolve(out), runtime);
      const extraFiles = overlays === undefined ? {} : await readOverlay(workspace.resolve(overlays), runtime);
      await withHost(plugins, runtime, (host) =>
        writeSdk(plugins, host, { ...spec, ...(version && { version }) }, directory, { local, extraFiles }),
      );
      folders.push(directory);
    }
    return folders;
  });
}

/** Gives the path of the archive. */
export function packSdk(
  workspace: ToolWorkspace,
  language: string,
  path: string,
  options: ToolOptions = {},
): Promise<string> {
  const request = { packageDirectory: workspace.resolve(path), destinationDirectory: workspace.options.cwd };
  return withPlugins(workspace, options, (plugins) =>
    withHost(plugins, runtimeOf(language), async ({ client }) => {
      await readdir(request.packageDirectory).catch(() => {
        throw new PurlinError("FILE_UNREADABLE", `${path} is not a folder`, { hint: "Name a generated SDK." });
      });
      return (await client.pack(request, plugins.call).catch(failHost)).artifactPath;
    }),
  );
}

/** A host that is asked about no program. */
export async function withHost<T>(
  { workspace, host, call }: Plugins,
  runtime: string,
  work: (language: LanguageHost) => Promise<T>,
): Promise<T> {
  const language = await host.languageHost(runtime, sourceInfo(workspace.options.cwd, {}), call);
  return work(language).finally(language.stop);
}

export function failHost(error: unknown): never {
  throw hostFailure(error);
}

export function writeSdk(
  plugins: Plugins,
  { client }: LanguageHost,
  spec: PackageSpec,
  target: string,
  options: { readonly local: boolean; readonly extraFiles?: Record<string, Buffer> },
): Promise<void> {
  const { engineAddress: loaderTarget, signal } = plugins.call;
  return replaceFolder(target, async (directory) => {
    const request = { ...options, directory, loaderTarget, schema: JSON.stringify(spec) };
    const { diagnostics } = await client.generatePackage(request, { signal }).catch(failHost);
    reportDiagnostics(plugins.workspace, diagnostics, "SCHEMA_INVALID", "the SDK cannot be generated");
  });
}

/** The old folder stays until the new one is whole. */
export async function replaceFolder(target: string, fill: (directory: string) => Promise<void>): Promise<void> {
  const scratch = join(dirname(target), `.${basename(target)}.${randomUUID()}`);
  const fresh = join(scratch, "new");
  try {
    await mkdir(fresh, { recursive: true });
    await fill(fresh);
    await rename(target, join(scratch, "old")).catch((error: unknown) => {
      if (errnoOf(error) !== "ENOENT") throw error;
    });
    await rename(fresh, target);
  } catch (error) {
    if (error instanceof PurlinError || !errnoOf(error)) throw error;
    throw new PurlinError("FILE_UNWRITABLE", `${target} cannot be written: ${messageOf(error)}`);
  } finally {
    await rm(scratch, { recursive: true, force: true }).catch(() => undefined);
  }
}

async function readOverlay(overlays: string, runtime: string): Promise<Record<string, Buffer>> {
  const languages = await readdir(overlays).catch(() => {
    throw new PurlinError("FILE_UNREADABLE", `${overlays} is not a folder`);
  });
  if (!languages.includes(runtime)) return {};
  const folder = join(overlays, runtime);
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    await Promise.all(paths.map(async (path) => [relative(folder, path), await readFile(path)] as const)),
  );
}
