import { rm } from "node:fs/promises";
import { writeAtomically } from "./text-file.js";

/** Replaces a file that only its owner may read. Without `data`, removes it. */
export function replacePrivateFile(path: string, data: Buffer | undefined): Promise<void> {
  return data ? writeAtomically(path, data, 0o600) : rm(path, { force: true });
}
