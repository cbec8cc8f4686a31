import { type BigIntStats, closeSync, fstatSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { errnoOf } from "@purlin/model";
import { fsync, open, writeFile } from "./file-calls.js";

/** Creates a file and syncs it. It must not exist yet. */
export async function writeDurably(path: string, data: Buffer): Promise<BigIntStats> {
  const descriptor = await inFolderOf(path, () => open(path, "wx"));
  try {
    await writeFile(descriptor, data);
    await fsync(descriptor);
    return fstatSync(descriptor, { bigint: true });
  } finally {
    closeSync(descriptor);
  }
}

/** Makes the folder only when the first attempt shows that it may be missing. */
export async function inFolderOf<T>(path: string, create: () => Promise<T>): Promise<T> {
  try {
    return await create();
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") throw error;
    await makeFolder(dirname(path));
    return create();
  }
}

/** A new folder is durable only once its parent is synced. */
export async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  if (first === undefined) return;
  for (let folder = path; folder.length >= first.length; folder = dirname(folder)) await syncFolder(dirname(folder));
}

export async function syncFolder(path: string): Promise<void> {
  const descriptor = await open(path, "r");
  try {
    await fsync(descriptor);
  } catch (error) {
    // Some network file systems cannot sync a folder, and have made the change durable already.
    if (errnoOf(error) !== "EINVAL" && errnoOf(error) !== "ENOTSUP") throw error;
  } finally {
    closeSync(descriptor);
  }
}
