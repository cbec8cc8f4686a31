import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Compilation, type CompileSettings, isOwnSource } from "./settings.js";

/** What the compiler has asked about a path. */
export type Access = "read" | "exists" | "list";

/** Names an input of the cache. In installed packages, one entry for a folder covers every name that was tried in it. */
export function inputKey(access: Access, path: string): string {
  return access === "exists" && !isOwnSource(dirname(path)) ? `read:${dirname(path)}` : `${access}:${path}`;
}

/** Installed packages are many and large, so their size and times stand in for their content. */
export function fingerprint(key: string): string {
  const path = key.slice(key.indexOf(":") + 1);
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "";
    if (key.startsWith("exists:")) return stats.isDirectory() ? "folder" : "file";
    if (key.startsWith("list:")) return digest(readdirSync(path).join("/"));
    return isOwnSource(path) ? digest(readFileSync(path)) : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
  } catch {
    return "";
  }
}

export function readCached(settings: CompileSettings, root: string): Compilation | undefined {
  try {
    const [sum, json = ""] = readFileSync(cachePath(settings, root), "utf8").split("\n");
    if (sum !== digest(json)) return undefined;
    const cached = JSON.parse(json) as Compilation;
    const { inputs } = cached;
    return inputs && Object.entries(inputs).every(([key, before]) => fingerprint(key) === before) ? cached : undefined;
  } catch {
    return undefined;
  }
}

export function writeCached(settings: CompileSettings, root: string, compilation: Compilation): void {
  if (!compilation.inputs) return;
  try {
    mkdirSync(settings.cacheDirectory, { recursive: true, mode: 0o700 });
    const temporary = join(settings.cacheDirectory, `${randomUUID()}.tmp`);
    const json = JSON.stringify(compilation);
    writeFileSync(temporary, `${digest(json)}\n${json}`, { mode: 0o600 });
    renameSync(temporary, cachePath(settings, root));
  } catch {
    // A cache that cannot be written only costs time.
  }
}

function cachePath({ code, ...settings }: CompileSettings, root: string): string {
  return join(settings.cacheDirectory, digest(JSON.stringify([settings, root])));
}

function digest(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}
