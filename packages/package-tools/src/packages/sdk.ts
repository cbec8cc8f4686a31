import { cp, mkdtemp, readdir, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { PurlinError } from "@purlin/model";
import { hostFailure, type LanguageHost, sourceInfo } from "@purlin/plugin-host";
import { isInside } from "@purlin/plugin-kit";
import type { PackageSpec } from "@purlin/schema";
import { writeAtomically } from "@purlin/workspace";
import validVersion from "semver/functions/valid.js";
import type { Plugins, ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { reportDiagnostics } from "./diagnostics.js";
import { updateGeneratedFolder } from "./generated-folder.js";
import { assertValid, type PackageOptions } from "./inspect.js";
import { resolvePackage, sourceFrom } from "../session/source.js";

export const SDK_LANGUAGES = ["nodejs", "python", "go"] as const;
const RUNTIMES: ReadonlyMap<string, string> = new Map([
  ...["typescript", "javascript", "ts", "js"].map((name) => [name, "nodejs"] as const),
  ...["csharp", "c#"].map((name) => [name, "dotnet"] as const),
]);

export function runtimeOf(language: string): string {
  return RUNTIMES.get(language.toLowerCase()) ?? language.toLowerCase();
}

/** Generates an SDK for each language, and returns their folders. Files that it did not generate stay. */
export function generateSdk(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package gen-sdk"> = {},
): Promise<string[]> {
  const { language = "all", out = "sdk", version, local = false, overlays } = options;
  return withPlugins(workspace, options, async (plugins) => {
    if (version !== undefined && !validVersion(version))
      throw new PurlinError("INVALID_VERSION", `"${version}" is not a version`, { hint: "Write it like 1.2.3." });
    const { document, spec } = await resolvePackage(plugins, await sourceFrom(source, options, workspace.project));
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

/** Packs a generated SDK into the working directory. Returns the path of the archive, which for Go is a folder. */
export function packSdk(
  workspace: ToolWorkspace,
  language: string,
  path: string,
  options: ToolOptions = {},
): Promise<string> {
  const packageDirectory = workspace.resolve(path);
  return withPlugins(workspace, options, (plugins) =>
    withHost(plugins, runtimeOf(language), async ({ client }) => {
      await readdir(packageDirectory).catch(() => {
        throw new PurlinError("FILE_UNREADABLE", `${path} is not a folder`, { hint: "Name a generated SDK." });
      });
      // A host may remove what is at the artifact's path, so it packs into a folder that holds nothing of the user's.
      const destinationDirectory = await mkdtemp(join(tmpdir(), "purlin-pack-"));
      try {
        const { artifactPath } = await client
          .pack({ packageDirectory, destinationDirectory }, plugins.call)
          .catch(failHost);
        if (!isInside(artifactPath, destinationDirectory)) return artifactPath;
        const target = workspace.resolve(relative(destinationDirectory, artifactPath));
        if ((await stat(artifactPath)).isFile()) await writeAtomically(target, await readFile(artifactPath));
        else if (isInside(target, packageDirectory))
          throw new PurlinError("USAGE", "an SDK cannot be packed into its own folder", {
            hint: "Run this in another one.",
          });
        else
          await updateGeneratedFolder(target, (directory) =>
            cp(artifactPath, directory, { recursive: true, filter: (file) => basename(file) !== ".git" }),
          );
        return target;
      } finally {
        await rm(destinationDirectory, { recursive: true, force: true });
      }
    }),
  );
}

/** Starts a language host for work that involves no program. */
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
  return updateGeneratedFolder(target, async (directory) => {
    const request = { ...options, directory, loaderTarget, schema: JSON.stringify(spec) };
    const { diagnostics } = await client.generatePackage(request, { signal }).catch(failHost);
    reportDiagnostics(plugins.workspace, diagnostics, "SCHEMA_INVALID", "the SDK cannot be generated");
  });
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
