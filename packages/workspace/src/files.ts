import { rename, rm } from "node:fs/promises";
import { readText, type TextFile, writeAtomically } from "./text-file.js";

/** Where a project's own files are kept. */
export interface Files {
  /** Undefined when there is no such file. */
  read(path: string): Promise<TextFile | undefined>;
  write(path: string, data: Buffer | string, newMode?: number): Promise<void>;
  move(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
}

export const DISK: Files = {
  read: readText,
  write: writeAtomically,
  move: (from, to) => rename(from, to),
  remove: (path) => rm(path, { force: true }),
};

export function filesInMemory(): Files {
  const texts = new Map<string, string>();
  return {
    read(path) {
      const text = texts.get(path);
      return Promise.resolve(text === undefined ? undefined : { text, encode: (next) => Buffer.from(next) });
    },
    write: (path, data) => Promise.resolve(void texts.set(path, data.toString())),
    move: (from, to) => Promise.resolve(void (texts.set(to, texts.get(from) ?? "") && texts.delete(from))),
    remove: (path) => Promise.resolve(void texts.delete(path)),
  };
}
