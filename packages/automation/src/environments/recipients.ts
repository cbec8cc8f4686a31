// The recipients of an environment in a file whose key is under `age://`.
import { PurlinError } from "@purlin/model";
import { ageUrlOf } from "@purlin/secrets";
import { recipientsIn, withoutRecipients } from "../recipient-lists.js";
import type { Workspace } from "../workspace.js";
import { Catalog } from "./catalog.js";
import { EnvironmentFile } from "./file.js";
import { unversioned } from "./writing.js";

export async function listEnvironmentRecipients(workspace: Workspace, name: string): Promise<string[]> {
  return recipientsIn((await open(workspace, name)).kind);
}

/** Wraps the same key again, so the secrets stay as they are. */
export async function addEnvironmentRecipients(
  workspace: Workspace,
  name: string,
  recipients: readonly string[],
): Promise<void> {
  const { file, text, kind } = await open(workspace, name);
  const url = ageUrlOf([...recipientsIn(kind), ...recipients]);
  if (url !== kind) await file.write(await file.rewrap(text, url), text);
}

/** Puts the secrets under a new key for the remaining recipients. */
export async function removeEnvironmentRecipients(
  workspace: Workspace,
  name: string,
  recipients: readonly string[],
): Promise<void> {
  const { file, text, kind } = await open(workspace, name);
  await file.write(await file.rekey(text, withoutRecipients(kind, recipients)), text);
}

async function open(
  workspace: Workspace,
  name: string,
): Promise<{ file: EnvironmentFile; text: string; kind: string }> {
  const file = await (await Catalog.open(workspace)).locate(unversioned(name));
  if (!(file instanceof EnvironmentFile))
    throw new PurlinError("USAGE", `${name} is not a file, and a server keeps the keys of its environments`);
  const text = await file.read();
  return { file, text, kind: file.kindOfKey(text) };
}
