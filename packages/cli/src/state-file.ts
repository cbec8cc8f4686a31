// An exported state may be longer than the longest string, so it is read and written as bytes.
import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { isEncrypted, jsonPieces, messageOf, PurlinError } from "@purlin/model";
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
  // A pipe has no size, and cannot be read twice.
  const start = size > 0 ? await buffer(createReadStream(file, { end: 63 })).catch(() => undefined) : undefined;
  if (size <= MAX_TEXT_BYTES && !(start && isEncrypted(start))) return readUserFile(basics, path);
  return readFile(file).catch((error: unknown) => {
    throw new PurlinError("FILE_UNREADABLE", `${path} cannot be read: ${messageOf(error)}`);
  });
}
