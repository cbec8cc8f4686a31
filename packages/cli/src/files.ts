import { readFile, stat, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf, PurlinError } from "@purlin/model";
import type { Basics } from "./command.js";

/** The longest string that Node can hold is a little more. */
export const MAX_TEXT_BYTES: number = 500 * 1024 * 1024;

export async function readUserFile({ cwd }: Basics, path: string): Promise<string> {
  const file = await (await import("@purlin/workspace")).readText(resolve(cwd, path), MAX_TEXT_BYTES);
  if (file) return file.text;
  throw new PurlinError("FILE_UNREADABLE", `${path} does not exist`);
}

/** Writes the file that the user named as a command's output. A new one that may hold secrets is for its owner alone. */
export async function writeUserFile(
  { cwd }: Basics,
  path: string,
  text: string | Buffer,
  { mayHoldSecrets = true } = {},
): Promise<void> {
  const target = resolve(cwd, path);
  if ((await stat(target).catch(() => undefined))?.isFile() !== false)
    return (await import("@purlin/workspace")).writeAtomically(target, text, mayHoldSecrets ? 0o600 : 0o666);
  // An atomic write would put a file in the place of a pipe or a device, such as /dev/stdout.
  await writeFile(target, text).catch((error: unknown) => {
    throw new PurlinError("FILE_UNWRITABLE", `${path} cannot be written: ${messageOf(error)}`);
  });
}

/** Fails if the file has content, unless that starts with `mark`, which shows that the same command wrote it. */
export async function assertReplaceable({ cwd }: Basics, path: string, mark?: string): Promise<void> {
  const target = resolve(cwd, path);
  const existing = await stat(target).catch(() => undefined);
  if (!existing?.isFile() || existing.size === 0) return;
  if (mark !== undefined && (await readFile(target, "utf8").catch(() => "")).replaceAll("\r", "").startsWith(mark))
    return;
  throw new PurlinError("FILE_UNWRITABLE", `${path} exists, and what it holds would be lost`, {
    hint: "Nothing was changed. Remove the file, or choose another place.",
  });
}
