import { createHash } from "node:crypto";
import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { checksumOf, THIS_PLATFORM } from "@purlin/plugin-host";
import { writeAtomically } from "@purlin/workspace";
import type { Checksums } from "../parameters.js";

export function assertChecksum(what: string, actual: string, expected: string, witness: string): void {
  if (actual !== expected)
    throw new PurlinError(
      "PLUGIN_CHECKSUM_MISMATCH",
      `${what} has the checksum ${actual}, and ${witness} has ${expected}`,
    );
}

/** Compares what both have for this platform. */
export function assertPinned(what: string, actual: Checksums, pinned: Checksums): void {
  for (const key of [`${THIS_PLATFORM}.zip`, THIS_PLATFORM]) {
    const digest = actual[key];
    if (digest) assertChecksum(what, digest, pinned[key] ?? digest, "the project");
  }
}

/** A provider can have a gigabyte, so the answer is kept for as long as the file has not been touched. */
export async function checksumOfExecutable(command: string, cache: string): Promise<string> {
  const path = await realpath(command);
  const { size, ino, ctimeMs } = await stat(path);
  const stamp = `${size} ${ino} ${ctimeMs} `;
  const note = join(cache, ".checksums", createHash("sha256").update(path).digest("hex"));
  const kept = await readFile(note, "utf8").catch(() => "");
  if (kept.startsWith(stamp)) return kept.slice(stamp.length);
  const digest = await checksumOf(path);
  await writeAtomically(note, stamp + digest).catch(() => undefined);
  return digest;
}
