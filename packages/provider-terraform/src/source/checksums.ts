import { createHash } from "node:crypto";
import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { checksumOf, THIS_PLATFORM } from "@purlin/plugin-host";
import { writeAtomically } from "@purlin/workspace";
import type { Checksums } from "../parameters.js";

export function assertChecksum(what: string, actual: string, expected: string, source: string): void {
  if (actual !== expected)
    throw new PurlinError(
      "PLUGIN_CHECKSUM_MISMATCH",
      `${what} has the checksum ${actual}, and ${source} has ${expected}`,
    );
}

/** Throws if a checksum for this platform differs from the pinned one. */
export function assertPinned(what: string, actual: Checksums, pinned: Checksums): void {
  for (const key of [`${THIS_PLATFORM}.zip`, THIS_PLATFORM]) {
    const digest = actual[key];
    if (digest) assertChecksum(what, digest, pinned[key] ?? digest, "the project");
  }
}

/** Returns an executable's checksum. A provider can be a gigabyte, so it is cached until the file changes. */
export async function checksumOfExecutable(command: string, cache: string): Promise<string> {
  const path = await realpath(command);
  const { size, ino, ctimeMs } = await stat(path);
  const stamp = `${size} ${ino} ${ctimeMs} `;
  const cacheFile = join(cache, ".checksums", createHash("sha256").update(path).digest("hex"));
  const cached = await readFile(cacheFile, "utf8").catch(() => "");
  if (cached.startsWith(stamp)) return cached.slice(stamp.length);
  const digest = await checksumOf(path);
  await writeAtomically(cacheFile, stamp + digest).catch(() => undefined);
  return digest;
}
