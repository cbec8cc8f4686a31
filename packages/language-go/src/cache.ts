import { createHash, randomUUID } from "node:crypto";
import { constants, mkdtempSync, rmSync } from "node:fs";
import { access, link, readFile, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import type { Job } from "@purlin/language-kit";
import { type CacheBounds, cacheFolder, ensurePrivateFolder, trimCache } from "@purlin/plugin-kit/cache-folder";
import { buildTo } from "./build.js";

/** A binary is some 30 MB, and several hundred with a large provider. */
const BOUNDS: CacheBounds = { bytes: 2 * 2 ** 30, days: 7 };

/**
 * Builds the program and returns its binary. Go skips linking when its target is up to date, so the target starts as a
 * hard link to the last binary. The result is renamed into place, so a concurrent run never starts half a file.
 */
export async function buildCached(job: Job): Promise<string> {
  const cache = await writableCache(job);
  const binary = join(cache, createHash("sha256").update(job.programDirectory).digest("hex").slice(0, 32));
  const draft = `${binary}.${randomUUID()}`;
  // Go looks only at the start of a binary, and would take one that is damaged further on.
  const sumFile = `${binary}.sum`;
  try {
    await link(binary, draft).catch(() => undefined);
    const [sum, expected] = await Promise.all([sumOf(draft), readFile(sumFile, "utf8").catch(() => undefined)]);
    if (sum !== expected) await rm(draft, { force: true });
    await buildTo(job, draft, linkerFlags(job));
    await writeFile(sumFile, await sumOf(draft), { mode: 0o600 });
    await rename(draft, binary);
  } finally {
    await rm(draft, { force: true });
  }
  trimCache(cache, BOUNDS);
  return binary;
}

/** Leaves out debugging information, which saves a third of the link time, unless that would replace the user's flags. */
function linkerFlags({ announceDebugger, env }: Job): string[] {
  return announceDebugger || env.GOFLAGS?.includes("ldflags") ? [] : ["-ldflags=-s -w"];
}

function sumOf(path: string): Promise<string> {
  return readFile(path).then(
    (bytes) => String(crc32(bytes)),
    () => "",
  );
}

async function writableCache(job: Job): Promise<string> {
  const cache = cacheFolder(job.env, "go");
  const isWritable =
    ensurePrivateFolder(cache) &&
    (await access(cache, constants.W_OK).then(
      () => true,
      () => false,
    ));
  return isWritable ? cache : (spareCache ??= folderUntilExit());
}

let spareCache: string | undefined;

function folderUntilExit(): string {
  const folder = mkdtempSync(join(tmpdir(), "purlin-go-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
