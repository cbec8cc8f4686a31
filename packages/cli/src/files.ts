import { resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import type { Basics } from "./command.js";

/** An export holds a whole state. */
const MAX_BYTES = 500 * 1024 * 1024;

export async function readUserFile({ cwd }: Basics, path: string): Promise<string> {
  const file = await (await import("@purlin/workspace")).readText(resolve(cwd, path), MAX_BYTES);
  if (file) return file.text;
  throw new PurlinError("FILE_UNREADABLE", `${path} does not exist`);
}

/** A new file that may hold secrets is for its owner alone. */
export async function writeUserFile(
  { cwd }: Basics,
  path: string,
  text: string | Buffer,
  { mayHoldSecrets = true } = {},
): Promise<void> {
  await (await import("@purlin/workspace")).writeAtomically(resolve(cwd, path), text, mayHoldSecrets ? 0o600 : 0o666);
}
