// An exported state may be longer than the longest string, so it is read and written as bytes.
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { jsonPieces, messageOf, PurlinError } from "@purlin/model";
import type { Basics } from "./command.js";
import { MAX_TEXT_BYTES, readUserFile } from "./files.js";

export function formatStateFile(exported: object): Buffer {
  return Buffer.concat([...Array.from(jsonPieces(exported, 4), (piece) => Buffer.from(piece)), Buffer.from("\n")]);
}

/** Without a path, reads stdin. A file that fits into a string may have any encoding that a text file may have. */
export async function readStateFile(basics: Basics, path: string | undefined): Promise<string | Buffer> {
  const { terminal } = basics;
  if (path === undefined) return terminal.stdin.isTTY ? terminal.readInput("the state") : buffer(terminal.stdin);
  const file = resolve(basics.cwd, path);
  const { size } = await stat(file).catch(() => ({ size: 0 }));
  if (size <= MAX_TEXT_BYTES) return readUserFile(basics, path);
  return readFile(file).catch((error: unknown) => {
    throw new PurlinError("FILE_UNREADABLE", `${path} cannot be read: ${messageOf(error)}`);
  });
}
