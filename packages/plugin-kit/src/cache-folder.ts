// The folders of Purlin's caches. What they hold gets executed, so only their owner may write to them.
import { chmodSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Environment, pulumiHome } from "./environment.js";

export interface CacheBounds {
  readonly bytes: number;
  /** How long a file is kept after its last use. */
  readonly days: number;
}

const DAY_MS = 24 * 3600 * 1000;
/** Another run may be about to use a file that is newer than this. */
const IN_USE_MS = 60_000;

const NODE_BOUNDS: CacheBounds = { bytes: 256 * 2 ** 20, days: 30 };
const NODE_TRIM_INTERVAL_MS = 3600 * 1000;

export function cacheFolder(env: Environment, name: string): string {
  return join(pulumiHome(env), "purlin", name);
}

/** Creates the folder, or closes it to other users. Returns false if that fails, or if it belongs to another user. */
export function ensurePrivateFolder(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const { uid, mode } = statSync(folder);
    if (uid !== process.geteuid?.()) return false;
    if (mode & 0o077) chmodSync(folder, 0o700);
    return true;
  } catch {
    return false;
  }
}

/** Removes the files that were used longest ago, until the folder is within its bounds. It never fails. */
export function trimCache(folder: string, { bytes, days }: CacheBounds, now: number = Date.now()): void {
  try {
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).flatMap((name) => {
      const path = join(folder, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? { path, size: stats.size, used: Math.max(stats.atimeMs, stats.ctimeMs) } : [];
    });
    let total = 0;
    for (const { path, size, used } of files.sort((a, b) => b.used - a.used)) {
      total += size;
      if (now - used > (total > bytes ? IN_USE_MS : days * DAY_MS)) rmSync(path, { force: true });
    }
  } catch {
    // The next run tries again.
  }
}

/** Trims Node's compile cache. Node does not say when it adds to it, and it has many files, so this looks once an hour. */
export function trimNodeCache(env: Environment, now: number = Date.now()): void {
  const folder = cacheFolder(env, "node");
  const marker = join(folder, "trimmed");
  try {
    if (Math.abs(now - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < NODE_TRIM_INTERVAL_MS) return;
    writeFileSync(marker, "", { mode: 0o600 });
    trimCache(folder, NODE_BOUNDS, now);
  } catch {
    // There is no such cache, or it is read-only and cannot grow.
  }
}
