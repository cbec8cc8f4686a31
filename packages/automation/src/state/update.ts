import {
  type ErrorCode,
  isPurlinError,
  isUnreadableState,
  PurlinError,
  type StateKey,
  type StoredDeployment,
} from "@purlin/model";
import { fromStateChunks, toStateChunks } from "@purlin/protocol";
import { type BeginUpdateRequest, UpdateResult } from "@purlin/protocol/purlin/v1/backend";
import type { Stack } from "../stack.js";
import { assertEncryptedIfRequired, assertKeyFits, parseStateKey } from "../state-key.js";
import {
  addSavedOutcomes,
  findOutcomesFiles,
  newOutcomesFile,
  removeOutcomesFiles,
  warnOfSavedOutcomes,
} from "./saved-outcomes.js";

const BROKEN_STATE: readonly ErrorCode[] = ["SNAPSHOT_INTEGRITY", "JOURNAL_DAMAGED", "JOURNAL_INVALID"];

/** A stack's lock, and the update that goes with it. */
export interface OpenUpdate {
  readonly stack: Stack;
  readonly updateId: string;
  /** Undefined for state in plaintext. */
  readonly dataKey: StateKey | undefined;
  /** Where the engine saves outcomes that the backend does not take. */
  readonly outcomesFile: string;
  /** What history is to say. While it is unset, nothing has been attempted. */
  outcome?: { readonly succeeded: boolean; readonly resourceChanges?: Readonly<Record<string, number>> };
}

export type UpdateOptions = Partial<Omit<BeginUpdateRequest, "name">> & {
  readonly signal?: AbortSignal | undefined;
  /** The update is to put the stack under the right key, so it may start from another, or from plaintext. */
  readonly changesKey?: boolean | undefined;
};

/** Runs `work` under the stack's lock, once the state has all outcomes that earlier updates saved on this machine. */
export async function withUpdate<T>(
  stack: Stack,
  options: UpdateOptions,
  work: (update: OpenUpdate) => Promise<T>,
): Promise<T> {
  for (;;) {
    await recordSavedOutcomes(stack, options);
    // The update that had the lock while this one waited for it may have saved some.
    const done = await withLock(stack, options, async (update) =>
      options.allowInvalid || (await findOutcomesFiles(stack)).length === 0
        ? { result: await work(update) }
        : undefined,
    );
    if (done) return done.result;
  }
}

/** It is an update of its own, and takes the lock only if there is something to record. */
export async function recordSavedOutcomes(stack: Stack, options: UpdateOptions = {}): Promise<void> {
  const { waitForLockSeconds, signal, allowInvalid, changesKey } = options;
  if ((await findOutcomesFiles(stack)).length === 0) return;
  const request = {
    kind: "import",
    message: "Recorded outcomes that were saved locally",
    waitForLockSeconds,
    signal,
    changesKey,
  };
  async function record(withOutputs: boolean): Promise<void> {
    const { files, notices } = await withLock(stack, request, async (update) => {
      const files = await findOutcomesFiles(stack);
      const before = await readStoredState(stack, { allowPlaintext: changesKey });
      const { state, notices } = await addSavedOutcomes(stack, before, files, { withOutputs });
      if (notices.length > 0) await stageState(update, state);
      return { files, notices };
    });
    await removeOutcomesFiles(files);
    for (const notice of notices) stack.workspace.notify(notice);
  }
  try {
    await record(true);
  } catch (error) {
    // An object that is on record without its outputs can still be refreshed and deleted.
    if (isPurlinError(error, "STATE_TOO_LARGE")) return record(false);
    // A command that repairs the state has to run first.
    const isBroken = (isPurlinError(error) && BROKEN_STATE.includes(error.code)) || isUnreadableState(error);
    if (!allowInvalid || !isBroken) throw error;
    await warnOfSavedOutcomes(stack);
  }
}

async function withLock<T>(
  stack: Stack,
  { signal, changesKey, ...request }: UpdateOptions,
  work: (update: OpenUpdate) => Promise<T>,
): Promise<T> {
  const { client } = stack.backend;
  if (!changesKey) await assertEncryptedIfRequired(stack);
  const { updateId, notices, stateKeyJson } = await client
    .beginUpdate(
      {
        ...request,
        name: stack.name,
        allowInvalid: request.allowInvalid || stack.workspace.options.disableIntegrityChecking,
      },
      { signal },
    )
    .catch((error: unknown) => {
      throw signal?.aborted ? new PurlinError("CANCELLED", "cancelled while waiting for the stack's lock") : error;
    });
  for (const notice of notices) stack.workspace.notify(notice);
  const update: OpenUpdate = {
    stack,
    updateId,
    dataKey: parseStateKey(stateKeyJson),
    outcomesFile: newOutcomesFile(stack),
  };
  const end = async (): Promise<void> => {
    const { UPDATE_RESULT_ABANDONED, UPDATE_RESULT_FAILED, UPDATE_RESULT_SUCCEEDED } = UpdateResult;
    const { outcome } = update;
    const result = !outcome
      ? UPDATE_RESULT_ABANDONED
      : outcome.succeeded
        ? UPDATE_RESULT_SUCCEEDED
        : UPDATE_RESULT_FAILED;
    await client.endUpdate({ updateId, result, resourceChanges: outcome?.resourceChanges });
  };
  let result: T;
  try {
    if (!changesKey) await assertKeyFits(stack, update.dataKey);
    result = await work(update);
  } catch (error) {
    // The first failure is the cause. What is not published now, the next command finds in the journal.
    await end().catch(() => undefined);
    throw error;
  }
  await end();
  return result;
}

export async function readStoredState(
  stack: Stack,
  options: {
    allowInvalid?: boolean | undefined;
    version?: number | undefined;
    allowPlaintext?: boolean | undefined;
  } = {},
): Promise<StoredDeployment> {
  const { workspace, backend, name } = stack;
  if (!options.allowPlaintext) await assertEncryptedIfRequired(stack);
  const allowInvalid = options.allowInvalid || workspace.options.disableIntegrityChecking;
  return fromStateChunks(backend.client.readState({ name, version: options.version, allowInvalid }));
}

/** The backend verifies the state, and publishes it when the update ends. */
export async function stageState(update: OpenUpdate, state: StoredDeployment, allowInvalid = false): Promise<void> {
  const { stack, updateId } = update;
  await stack.backend.client.replaceState(
    [...toStateChunks(state)].map((chunk) => ({ updateId, chunk, allowInvalid })),
  );
  update.outcome = { succeeded: true };
}

/** When the update ends, the backend writes the state under this key, or without one in plaintext. */
export async function stageDataKey(update: OpenUpdate, key: StateKey | undefined): Promise<void> {
  await update.stack.backend.client.stageStateKey({ updateId: update.updateId, stateKeyJson: JSON.stringify(key) });
  update.outcome = { succeeded: true };
}
