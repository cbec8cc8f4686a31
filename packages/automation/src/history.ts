import { isDeepStrictEqual } from "node:util";
import {
  EntryKind,
  type ExactObject,
  isPurlinError,
  maskSecrets,
  parseExactJson,
  replay,
  type StoredDeployment,
  type StoredJournalEntry,
  type Urn,
} from "@purlin/model";
import type { UpdateRecord } from "@purlin/protocol/purlin/v1/backend";
import { type Config, maskedConfig, plainConfig } from "./config/entries.js";
import { decryptState, openKey, stateKeyOf, underCurrentKey } from "./keys.js";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "./stack.js";
import { diffStates, type StateChange } from "./state/diff.js";
import { type EditOptions, editState } from "./state/edit.js";
import { readStoredState } from "./state/update.js";

/** As `pulumi stack history --json` has it. */
export interface UpdateSummary extends Pick<
  UpdateRecord,
  "version" | "kind" | "message" | "environment" | "result" | "resourceChanges"
> {
  readonly startTime: string;
  /** Unset while it runs. */
  readonly endTime?: string | undefined;
  readonly config: Config;
}

export interface ReplayStep {
  /** From 1. */
  readonly step: number;
  readonly action: string;
  readonly urn?: Urn | undefined;
}

const DEFAULT_PAGE_SIZE = 10;

/** Newest first. A secret under a key that the stack no longer has stays hidden. */
export async function listHistory(
  stack: Stack,
  { page = 1, pageSize = DEFAULT_PAGE_SIZE, showSecrets }: OptionsOf<"stack history"> = {},
): Promise<UpdateSummary[]> {
  const provider = await stateKeyOf(stack);
  async function configOf(json: string): Promise<Config> {
    const config = new Map(Object.entries(parseExactJson(json) as ExactObject));
    if (!showSecrets) return maskedConfig(config);
    return plainConfig(config, () => openKey(stack.workspace, provider)).catch((error: unknown) => {
      if (isPurlinError(error, "DECRYPT_FAILED")) return maskedConfig(config);
      throw error;
    });
  }
  const updates: UpdateSummary[] = [];
  const records = stack.backend.client.listHistory({ name: stack.name, skip: (page - 1) * pageSize, limit: pageSize });
  for await (const { startTime, endTime, configJson, ...record } of records) {
    const times = {
      startTime: new Date(startTime * 1000).toISOString(),
      endTime: record.result === "in-progress" ? undefined : new Date(endTime * 1000).toISOString(),
    };
    updates.push({ ...record, ...times, config: await configOf(configJson) });
  }
  return updates;
}

/** Gives the number of updates that it removed. */
export async function pruneHistory(stack: Stack, keep: number): Promise<number> {
  return (await stack.backend.client.pruneHistory({ name: stack.name, keep })).removed;
}

/** Without `to`, compares with the current state. Secrets are compared in plain, and come out masked. */
export async function diffVersions(stack: Stack, from: number, to?: number): Promise<StateChange[]> {
  const read = (version: number | undefined): Promise<StoredDeployment> =>
    readStoredState(stack, { version, allowInvalid: true });
  const [before, after] = [await read(from), await read(to)];
  const decrypt = (state: StoredDeployment): Promise<StoredDeployment> => decryptState(stack.workspace, state, state);
  try {
    return diffStates(await decrypt(before), await decrypt(after));
  } catch (error) {
    const isAcrossKeys = !isDeepStrictEqual(before.secrets_providers, after.secrets_providers);
    if (!isAcrossKeys || !isPurlinError(error, "PASSPHRASE_WRONG")) throw error;
    stack.workspace.notify("secrets are not compared, because the passphrase does not open both versions");
    return diffStates(maskSecrets(before), maskSecrets(after));
  }
}

/** Changes the state alone, and keeps it under the current key. No object is created or deleted. */
export async function restoreVersion(stack: Stack, version: number, options: EditOptions = {}): Promise<StateChange[]> {
  const earlier = await readStoredState(stack, { version });
  return editState(
    stack,
    `Restored the state of version ${version}`,
    (current) => underCurrentKey(stack, earlier, current),
    {
      ...options,
      allowInvalid: true,
    },
  );
}

/** The steps of one update, and the state after any of them. */
export async function replayUpdate(
  stack: Stack,
  version: number,
): Promise<{ steps: ReplayStep[]; stateAfter(step: number): StoredDeployment }> {
  const entries: StoredJournalEntry[] = [];
  for await (const { entriesJson } of stack.backend.client.readJournal({ name: stack.name, version })) {
    for (const json of entriesJson) entries.push(JSON.parse(json) as StoredJournalEntry);
  }
  let base = entries[0]?.newSnapshot?.resources ?? [];
  const urns = new Map<number, Urn | undefined>();
  const steps = entries.slice(1).map((entry, index): ReplayStep => {
    const { kind, state, operation, operationID, removeOld, pendingReplacementOld, removeNew } = entry;
    if (kind === EntryKind.write || kind === EntryKind.rebuiltBaseState)
      base = replay({}, entries.slice(0, index + 2)).resources ?? [];
    const urn =
      (state ?? operation?.resource ?? base[removeOld ?? pendingReplacementOld ?? -1])?.urn ??
      urns.get(removeNew ?? operationID);
    urns.set(operationID, urn);
    return { step: index + 1, action: describeEntry(entry), urn };
  });
  return { steps, stateAfter: (step) => replay({}, entries.slice(0, step + 1)) };
}

function describeEntry({
  kind,
  state,
  operation,
  deleteOld,
  removeOld,
  pendingReplacementOld,
}: StoredJournalEntry): string {
  switch (kind) {
    case EntryKind.begin:
      return `began ${operation?.type}`;
    case EntryKind.failure:
      return "ended with no change";
    case EntryKind.success:
      if (!state) return typeof pendingReplacementOld === "number" ? "deleted, to be replaced" : "removed";
      return typeof deleteOld === "number" ? "replaced" : typeof removeOld === "number" ? "recorded" : "added";
    case EntryKind.refreshSuccess:
      return state ? "refreshed" : "found gone";
    case EntryKind.outputs:
      return "amended";
    case EntryKind.write:
      return "wrote the whole state";
    default:
      return kind === EntryKind.rebuiltBaseState ? "finished refreshing" : "changed the stack's settings";
  }
}
