import {
  isJsonObject,
  isList,
  isStoredSecret,
  isUrn,
  type Json,
  type JsonObject,
  mapValues,
  MASKED_SECRET,
  maskSecretIds,
  maskSecrets,
  messageOf,
  parseJsonBytes,
  parseUrn,
  PurlinError,
  readVersioned,
  stackOutputs,
  type StoredDeployment,
  type StoredResource,
  versionOf,
  WHOLE_JSON_BYTES,
} from "@purlin/model";
import { decryptState, openKey, underCurrentKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import { fullName, type Stack } from "../stack.js";
import type { StateChange } from "./diff.js";
import { type EditOptions, editState } from "./edit.js";
import { readStoredState } from "./update.js";
import { warnOfSavedOutcomes } from "./saved-outcomes.js";
import { findResource } from "./select.js";

/** It works on invalid state too, since that is the way to mend it. */
export async function exportState(
  stack: Stack,
  options: OptionsOf<"stack export"> = {},
): Promise<{ version: number; deployment: StoredDeployment }> {
  const stored = await readStoredState(stack, { version: options.version, allowInvalid: true });
  if (!options.version) await warnOfSavedOutcomes(stack);
  if (options.showSecrets && stored.secrets_providers)
    await openKey(stack.workspace, stored.secrets_providers).unlock();
  const deployment = options.showSecrets ? await decryptState(stack.workspace, stored, stored) : stored;
  return { ...versionOf(deployment), deployment };
}

export function parseExport(json: string | Buffer, location: string): StoredDeployment {
  let file: unknown;
  const bytes = Buffer.isBuffer(json) ? json : Buffer.from(json);
  try {
    file = parseJsonBytes(bytes);
  } catch (error) {
    // The parser's message quotes the text, which may have secrets in plain.
    throw new PurlinError("STATE_UNREADABLE", `${location}${lineOf(error, bytes)}: this is not valid JSON`, {
      hint: "Correct it, or export the state again.",
    });
  }
  const envelope = isJsonObject(file) ? file : {};
  // A checkpoint, such as a backup, will do as well.
  return readVersioned(
    envelope,
    envelope.deployment ?? (isJsonObject(envelope.checkpoint) ? (envelope.checkpoint.latest ?? {}) : undefined),
    location,
  );
}

/** A very large file is parsed in pieces, so there the parser's position does not tell the line. */
function lineOf(error: unknown, bytes: Buffer): string {
  if (bytes.length > WHOLE_JSON_BYTES) return "";
  const text = bytes.toString();
  const offset = Number(/position (\d+)/.exec(messageOf(error))?.[1] ?? text.length);
  return `:${text.slice(0, offset).split("\n").length}`;
}

/** `force` takes state that is invalid or is another stack's. */
export function importState(stack: Stack, state: StoredDeployment, options: EditOptions = {}): Promise<StateChange[]> {
  return editState(stack, "Imported the state", (before) => admitState(stack, state, before, options.force), {
    ...options,
    allowInvalid: true,
  });
}

async function admitState(
  stack: Stack,
  state: StoredDeployment,
  before: StoredDeployment,
  force: boolean | undefined,
): Promise<StoredDeployment> {
  const { name } = stack;
  const pending = state.pending_operations?.map(({ resource }) => resource) ?? [];
  const foreign = [...(state.resources ?? []), ...pending].find(
    ({ urn }) => isUrn(urn) && (parseUrn(urn).stack !== name.stack || parseUrn(urn).project !== name.project),
  );
  if (foreign && !force) {
    throw new PurlinError("STATE_FOREIGN", `${foreign.urn} belongs to another stack than ${fullName(name)}`, {
      hint: "Import it into a stack of its own name, and then run `purlin stack rename`.",
    });
  }
  return underCurrentKey(stack, state, before).catch((error: unknown) => {
    if (!force) throw error;
    return state;
  });
}

/** Secrets read `[secret]` unless they are asked for, and only then is the key needed. */
export async function getOutputs(stack: Stack, options: OptionsOf<"stack output"> = {}): Promise<JsonObject> {
  return outputsOf(stack, await readStoredState(stack), options);
}

export async function outputsOf(
  stack: Stack,
  state: StoredDeployment,
  { showSecrets }: OptionsOf<"stack output">,
): Promise<JsonObject> {
  const outputs = stackOutputs(showSecrets ? state : maskSecretIds(state));
  const unwrap = (value: Json): Json => {
    if (isStoredSecret(value))
      return showSecrets ? unwrap(JSON.parse((value.plaintext ?? value.ciphertext) as string) as Json) : MASKED_SECRET;
    if (isList(value)) return value.map(unwrap);
    return isJsonObject(value) ? mapValues(value, unwrap) : value;
  };
  return mapValues(showSecrets ? await decryptState(stack.workspace, state, outputs) : outputs, unwrap);
}

export async function getResource(
  stack: Stack,
  urnOrName: string,
  { showSecrets }: OptionsOf<"state get"> = {},
): Promise<StoredResource> {
  const state = await readStoredState(stack, { allowInvalid: true });
  const resource = findResource(showSecrets ? state : maskSecretIds(state), urnOrName);
  return showSecrets ? decryptState(stack.workspace, state, resource) : maskSecrets(resource);
}
