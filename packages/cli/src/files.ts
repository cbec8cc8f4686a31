import { resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import type { Session } from "./command.js";

/** An export holds a whole state. */
const MAX_BYTES = 500 * 1024 * 1024;

export async function readUserFile({ workspace }: Session, path: string): Promise<string> {
  const file = await (await import("@purlin/workspace")).readText(resolve(workspace.options.cwd, path), MAX_BYTES);
  if (file) return file.text;
  throw new PurlinError("FILE_UNREADABLE", `${path} does not exist`);
}

/** A new file is for its owner alone, since it may hold secrets. */
export async function writeUserFile({ workspace }: Session, path: string, text: string): Promise<void> {
  await (await import("@purlin/workspace")).writeAtomically(resolve(workspace.options.cwd, path), text, 0o600);
}
