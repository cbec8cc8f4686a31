// Compilations on disk, each with the inputs that it came from.
import { randomUUID } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type CacheBounds, ensurePrivateFolder, trimCache } from "@purlin/plugin-kit/cache-folder";
import { digest, revalidate } from "./inputs.js";
import type { Compilation, CompileSettings } from "./settings.js";

/** A program with the types of a large provider takes about 0.6 MB. */
const BOUNDS: CacheBounds = { bytes: 128 * 2 ** 20, days: 30 };

export function readCached(settings: CompileSettings, root: string): Compilation | undefined {
  try {
    if (!ensurePrivateFolder(settings.cacheDirectory)) return undefined;
    const [sum, json = ""] = readFileSync(cachePath(settings, root), "utf8").split("\n");
    if (sum !== digest(json)) return undefined;
    const cached = JSON.parse(json) as Compilation;
    const inputs = cached.inputs && revalidate(cached.inputs);
    if (!inputs) return undefined;
    // After a reinstall, this spares the next run the reading of every file.
    if (inputs !== cached.inputs) writeCached(settings, root, { ...cached, inputs });
    return cached;
  } catch {
    return undefined;
  }
}

export function writeCached(settings: CompileSettings, root: string, compilation: Compilation): void {
  if (!compilation.inputs || !ensurePrivateFolder(settings.cacheDirectory)) return;
  try {
    const temporary = join(settings.cacheDirectory, `${randomUUID()}.tmp`);
    const json = JSON.stringify(compilation);
    writeFileSync(temporary, `${digest(json)}\n${json}`, { mode: 0o600 });
    renameSync(temporary, cachePath(settings, root));
  } catch {
    // A cache that cannot be written only costs time.
  }
  trimCache(settings.cacheDirectory, BOUNDS);
}

function cachePath({ code, ...settings }: CompileSettings, root: string): string {
  return join(
    settings.cacheDirectory,
    Buffer.from(digest(JSON.stringify([settings, root])), "base64url").toString("hex"),
  );
}
