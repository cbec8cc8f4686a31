import { existsSync } from "node:fs";
import { cp, lstat, mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errnoOf, isPurlinError, messageOf, type ProgressEvent, PurlinError } from "@purlin/model";
import { cacheLocation, partialMarker, pluginCacheDirectory, writeReceipt } from "../cache.js";
import { findInCache, findInDirectory, hasProjectFile, projectFileName } from "../find.js";
import { knownVersion } from "../known-plugins.js";
import {
  checkRequest,
  checksumKey,
  describePlugin,
  executableName,
  type PluginRequest,
  THIS_PLATFORM,
  type VersionedRequest,
} from "../request.js";
import { chooseSource, fileSource } from "./choose-source.js";
import { withInstallLock } from "./lock.js";
import { adoptNpmPackage } from "./npm-layout.js";
import type { Download, Source, SourceContext } from "./source.js";
import { assertLinksStayInside, unpack } from "./unpack.js";

export type ProgressListener = (progress: ProgressEvent) => void;

export interface DownloadOptions extends Omit<SourceContext, "onBytes"> {
  readonly onProgress?: ProgressListener | undefined;
}

export interface InstallOptions extends DownloadOptions {
  /** An archive or a folder to install instead of a download. */
  readonly file?: string | undefined;
  readonly replace?: boolean | undefined;
  /** Installs the dependencies of a plugin that has a project file. */
  readonly finish: (directory: string) => Promise<void>;
}

const PROGRESS_INTERVAL_MS = 200;

/** Installs a plugin and returns its version. After a failure the cache has what it had before. */
export function installPlugin(wanted: PluginRequest, options: InstallOptions): Promise<string> {
  return withReporting(wanted, options, async (source, context) => {
    const { env, replace, signal } = options;
    const origin = options.file ? fileSource(options.file, executableName(wanted)) : source();
    const version = wanted.version || (!options.file && knownVersion(wanted)) || (await origin.latest());
    const request = checkRequest({ ...wanted, version });
    const { folder, subfolder } = cacheLocation(request, env);
    const isInstalled = async (): Promise<boolean> => !replace && (await findInCache(request, env)) !== undefined;
    if (await isInstalled()) return request.version;
    await withInstallLock(folder, signal, async ({ scratch, assertHeld }) => {
      if (await isInstalled()) return;
      const download = await verifiedDownload(origin, request, THIS_PLATFORM, scratch);
      const staged = join(scratch, "plugin");
      const needsDependencies = await stage(download, staged, subfolder, request, context, options.file !== undefined);
      await writeReceipt(staged, { checksum: download.checksum });
      assertHeld();
      await publish(staged, folder, needsDependencies ? () => options.finish(join(folder, subfolder)) : undefined);
    });
    return request.version;
  });
}

/** Downloads and verifies a release, for any platform, and installs nothing. It is gone when `use` returns. */
export function withDownload<T>(
  request: VersionedRequest,
  platform: string,
  options: DownloadOptions,
  use: (download: Download) => Promise<T> | T,
): Promise<T> {
  return withReporting(request, options, async (source) => {
    const scratch = await mkdtemp(join(tmpdir(), "purlin-download-"));
    try {
      return await use(await verifiedDownload(source(), checkRequest(request), platform, scratch));
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  });
}

async function verifiedDownload(
  source: Source,
  request: VersionedRequest,
  platform: string,
  scratch: string,
): Promise<Download> {
  const download = await source.download(request.version, platform, scratch);
  const expected = request.checksums?.[checksumKey(request, platform)]?.toLowerCase();
  if (!expected || expected === download.checksum) return download;
  throw new PurlinError(
    "PLUGIN_CHECKSUM_MISMATCH",
    `its checksum is ${download.checksum || "missing"}, and should be ${expected}`,
    {
      hint: "The release has changed, or is not the one that was meant. Find out which before you trust the new checksum.",
    },
  );
}

/** Unpacks or copies a download into `staged`, and returns whether the plugin has dependencies to install. */
async function stage(
  { path, layout }: Download,
  staged: string,
  subfolder: string,
  request: PluginRequest,
  context: SourceContext,
  isUsersOwn: boolean,
): Promise<boolean> {
  try {
    if (layout === "folder") {
      // The user's own folder may hold a virtual environment, whose links lead to its interpreter.
      if (!isUsersOwn) await assertLinksStayInside(path);
      await cp(path, staged, { recursive: true, verbatimSymlinks: true });
    } else await unpack(path, staged, layout === "npm" ? 1 : 0);
    if (layout === "npm") await adoptNpmPackage(staged, request, context);
    const found = await findInDirectory(request, join(staged, subfolder), "cache");
    // An executable beside a project file is often only a script that starts the source.
    if (found) return request.kind !== "language" && hasProjectFile(join(staged, subfolder), request.kind);
    throw new Error(`it holds no executable ${executableName(request)}, and no ${projectFileName(request.kind)}.yaml`);
  } catch (error) {
    if (isPurlinError(error) || ["ENOSPC", "EACCES", "EROFS"].includes(errnoOf(error) ?? "")) throw error;
    throw new PurlinError("PLUGIN_ARCHIVE_INVALID", `the download is refused: ${messageOf(error)}`, {
      hint: "Try again. If it stays so, tell the plugin's authors.",
    });
  }
}

/**
 * Moves a staged plugin into the cache, and puts the previous folder back if that fails. `finish` installs dependencies
 * in the final place, because a virtual environment cannot be moved.
 */
async function publish(staged: string, folder: string, finish: (() => Promise<void>) | undefined): Promise<void> {
  const previous = `${staged}-previous`;
  const marker = partialMarker(folder);
  const hadFolder = (await lstat(folder).catch(() => undefined)) !== undefined;
  const wasPartial = hadFolder && existsSync(marker);
  await writeFile(marker, "");
  if (hadFolder) await rename(folder, previous);
  try {
    await rename(staged, folder);
    await finish?.();
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (hadFolder) await rename(previous, folder);
    if (!wasPartial) await rm(marker, { force: true });
    throw error;
  }
  await rm(marker, { force: true });
}

/** Reports progress, and names the plugin in any failure. */
async function withReporting<T>(
  request: PluginRequest,
  options: DownloadOptions,
  work: (source: () => Source, context: SourceContext) => Promise<T>,
): Promise<T> {
  const what = describePlugin(request);
  let last: ProgressEvent | undefined;
  let reportedAt = 0;
  const onBytes = (received: number, total: number): void => {
    const id = `${request.kind}-${request.name}-${request.version ?? ""}`;
    last = { type: "plugin-download", id, message: `Downloading ${what}`, received, total, done: false };
    if (Date.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
    reportedAt = Date.now();
    options.onProgress?.(last);
  };
  const context = { ...options, onBytes };
  try {
    await mkdir(pluginCacheDirectory(options.env), { recursive: true });
    return await work(() => chooseSource(request, context), context);
  } catch (error) {
    if (!isPurlinError(error) && !errnoOf(error)) throw error;
    const { code = "PLUGIN_CACHE_UNWRITABLE", hint } = isPurlinError(error) ? error : {};
    throw new PurlinError(code, `cannot get ${what}: ${messageOf(error)}`, { hint, cause: error });
  } finally {
    if (last) options.onProgress?.({ ...last, done: true });
  }
}
