// Outcomes that an update could not write to its backend wait in the home folder until a later command records them.
import { createHash, randomUUID } from "node:crypto";
import { readdir, readFile, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import {
  decodeOutcomes,
  decryptSecrets,
  encryptSecrets,
  errnoOf,
  isPurlinError,
  jsonSize,
  listObjects,
  mergeOutcomes,
  messageOf,
  type Outcome,
  PurlinError,
  type StoredDeployment,
} from "@purlin/model";
import { openKey } from "../keys.js";
import { fullName, type Stack } from "../stack.js";

const SUFFIX = ".outcomes";
const LARGE_OUTPUTS_BYTES = 64 * 1024;

/** A name for the file of one update. It is written only if the backend fails. */
export function newOutcomesFile(stack: Stack): string {
  return join(folderOf(stack), `${Date.now()}-${randomUUID()}${SUFFIX}`);
}

/** Oldest first. */
export async function findOutcomesFiles(stack: Stack): Promise<string[]> {
  const folder = folderOf(stack);
  const names = await readdir(folder).catch((error: unknown) => {
    // Nothing can have been saved in a home folder that is missing or closed to this user.
    if (["ENOENT", "ENOTDIR", "EACCES"].includes(errnoOf(error) ?? "")) return [];
    throw unusable(folder, error);
  });
  return names
    .filter((name) => name.endsWith(SUFFIX))
    .sort()
    .map((name) => join(folder, name));
}

export async function removeOutcomesFiles(files: readonly string[]): Promise<void> {
  await Promise.all(files.map((file) => rm(file, { force: true })));
}

/** For commands that only read, and so cannot record them. */
export async function warnOfSavedOutcomes(stack: Stack): Promise<void> {
  const files = await findOutcomesFiles(stack);
  if (files.length === 0) return;
  stack.workspace.notify(
    `the state lacks the outcomes that are saved in ${files.join(" and ")}. The next command that changes the stack records them`,
  );
}

/** Gives the state with the outcomes of these files, and what to tell the user once it is written. */
export async function addSavedOutcomes(
  stack: Stack,
  before: StoredDeployment,
  files: readonly string[],
  { withOutputs }: { readonly withOutputs: boolean },
): Promise<{ state: StoredDeployment; notices: string[] }> {
  let state = before;
  const notices: string[] = [];
  for (const file of files) {
    const outcomes = await readOutcomes(stack, file).catch((error: unknown) => {
      // Another command has recorded them meanwhile.
      if (errnoOf(error) === "ENOENT") return [];
      throw unusable(file, error);
    });
    const { recorded, inDoubt, ...merged } = mergeOutcomes(
      state,
      withOutputs ? outcomes : outcomes.map(dropLargeOutputs),
    );
    if (merged.state === state) continue;
    state = merged.state;
    const created = recorded.length > 0 ? `. It had created:${listObjects(recorded)}` : "";
    notices.push(`recorded the outcomes that an earlier update had saved on this machine${created}`);
    if (inDoubt.length > 0)
      notices.push(`the stack has changed since that update, so these are creates in doubt:${listObjects(inDoubt)}`);
    if (!withOutputs) notices.push("the backend has no room for all their outputs, so the large ones are left out");
  }
  const encrypted = await encryptSecrets(state, (texts) =>
    openKey(stack.workspace, state.secrets_providers).encrypt(texts),
  );
  return { state: encrypted, notices };
}

/** With their secrets in plain, since the state may have come under another key. */
async function readOutcomes({ workspace }: Stack, file: string): Promise<Outcome[]> {
  const { outcomes, secretsProvider } = await decodeOutcomes(await readFile(file), async (provider, encryptedKey) => {
    const [key = ""] = await openKey(workspace, provider).decrypt([encryptedKey]);
    return key;
  });
  return decryptSecrets(outcomes, (texts) => openKey(workspace, secretsProvider).decrypt(texts));
}

function dropLargeOutputs(outcome: Outcome): Outcome {
  const resources = outcome.resources.map((resource) => {
    const { outputs, ...rest } = resource;
    return !resource.delete && jsonSize(outputs) > LARGE_OUTPUTS_BYTES ? rest : resource;
  });
  return { ...outcome, resources };
}

function folderOf({ workspace, backend, name }: Stack): string {
  const { url } = backend.info;
  // A relative path names another store in each project.
  const path = /^file:\/\/([^?]*)/.exec(url)?.[1]?.replace(/^~(?=\/|$)/, () => workspace.options.env.HOME || homedir());
  const store = path === undefined ? url : workspace.resolve(path);
  const digest = createHash("sha256")
    .update(`${store}\n${fullName(name)}`)
    .digest("hex");
  return join(workspace.home.path, "purlin", "outcomes", digest.slice(0, 32));
}

function unusable(file: string, cause: unknown): PurlinError {
  const next = isPurlinError(cause) && cause.code !== "STATE_UNREADABLE" ? `${cause.hint} ` : "";
  return new PurlinError(
    isPurlinError(cause) ? cause.code : "FILE_UNREADABLE",
    `the outcomes that an earlier update saved in ${file} cannot be read: ${messageOf(cause)}`,
    {
      cause,
      hint: `${next}To go on without them, delete that file, and adopt the objects whose IDs that update printed.`,
    },
  );
}
