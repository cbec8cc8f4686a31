import { randomUUID } from "node:crypto";
import { type BigIntStats, closeSync, fstatSync } from "node:fs";
import { rename, rm, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf } from "@purlin/model";
import { inFolderOf, makeFolder, syncFolder, writeDurably } from "./durable-files.js";
import { link, open, readAll, readdir, stat, unlink } from "./file-calls.js";
import { Conflict, type Expected, type ObjectInfo, type Staging, type Store, type StoredObject } from "./store.js";

/** Pulumi takes any file beside a lock for a lock, so files are written here and then moved. */
export const SCRATCH = ".pulumi/purlin/.scratch";
/** Pulumi keeps a checksum in such a file beside each of its own. */
const SIDECAR = ".attrs";

export class FileStore implements Store {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async get(key: string): Promise<StoredObject | undefined> {
    const descriptor = await open(this.#path(key), "r").catch(unlessMissing);
    if (descriptor === undefined) return undefined;
    try {
      const stats = fstatSync(descriptor, { bigint: true });
      const data = await readAll(descriptor, Number(stats.size));
      return { key, modified: timeOf(stats), version: versionOf(stats), data };
    } finally {
      closeSync(descriptor);
    }
  }

  async list(prefix: string): Promise<ObjectInfo[]> {
    const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
    const names = (await readdir(this.#path(folder)).catch(unlessMissing)) ?? [];
    const keys = names.map((name) => folder + name).filter((key) => key.startsWith(prefix) && !key.endsWith(SIDECAR));
    const found = await Promise.all(
      keys.map(async (key) => {
        const stats = await stat(this.#path(key), { bigint: true }).catch(unlessMissing);
        if (!stats) return [];
        return stats.isDirectory() ? this.list(`${key}/`) : [{ key, modified: timeOf(stats) }];
      }),
    );
    return found.flat();
  }

  async put(key: string, data: Buffer, expected?: Expected): Promise<string> {
    const temporary = this.#path(`${SCRATCH}/${randomUUID()}`);
    try {
      const version = versionOf(await writeDurably(temporary, data));
      await this.#place(temporary, key, expected);
      return version;
    } finally {
      await unlink(temporary).catch(() => undefined);
    }
  }

  async delete(key: string, expected?: string): Promise<void> {
    if (expected !== undefined && ![expected, null].includes(await this.#version(key))) throw new Conflict(key);
    for (const name of [key, key + SIDECAR]) await unlink(this.#path(name)).catch(unlessMissing);
  }

  async touch(key: string): Promise<boolean> {
    const now = new Date();
    return (await utimes(this.#path(key), now, now).then(() => true, unlessMissing)) ?? false;
  }

  /** Each change is one rename into or out of a folder of its own, so removing that folder stops it. */
  readonly staging: Staging = {
    stage: async (folder, key, data, expected) => {
      const staged = this.#path(`${folder}${randomUUID()}/object`);
      await makeFolder(dirname(staged));
      const version = data ? versionOf(await writeDurably(staged, data)) : "";
      return async () => {
        try {
          if (data) await this.#place(staged, key, expected);
          else await this.#takeAway(key, staged, expected);
        } catch (error) {
          throw errnoOf(error) === "ENOENT" ? new Conflict(key) : error;
        }
        await rm(dirname(staged), { recursive: true, force: true });
        return version;
      };
    },
    revoke: (folder) => rm(this.#path(folder), { recursive: true, force: true, maxRetries: 3 }),
  };

  async #place(source: string, key: string, expected: Expected | undefined): Promise<void> {
    const target = this.#path(key);
    if (expected === null) {
      await inFolderOf(target, () => link(source, target)).catch((error: unknown) => {
        throw errnoOf(error) === "EEXIST" ? new Conflict(key) : error;
      });
    } else {
      if (expected !== undefined && (await this.#version(key)) !== expected) throw new Conflict(key);
      await inFolderOf(target, () => rename(source, target));
      await unlink(target + SIDECAR).catch(unlessMissing);
    }
    await syncFolder(dirname(target));
  }

  async #takeAway(key: string, destination: string, expected: Expected): Promise<void> {
    if ((await this.#version(key)) !== expected) throw new Conflict(key);
    await rename(this.#path(key), destination);
    await unlink(this.#path(key + SIDECAR)).catch(unlessMissing);
    await syncFolder(dirname(this.#path(key)));
  }

  async #version(key: string): Promise<Expected> {
    const stats = await stat(this.#path(key), { bigint: true }).catch(unlessMissing);
    return stats ? versionOf(stats) : null;
  }

  #path(key: string): string {
    return join(this.#root, key);
  }
}

function versionOf({ ino, mtimeNs, size }: BigIntStats): string {
  return `${ino}-${mtimeNs}-${size}`;
}

function timeOf({ mtimeNs }: BigIntStats): number {
  return Number(mtimeNs / 1000n) / 1000;
}

function unlessMissing(error: unknown): undefined {
  if (errnoOf(error) !== "ENOENT") throw error;
}
