import { PurlinError, type StoredDeployment } from "@purlin/model";
import { fromStateChunks, toStateChunks } from "@purlin/protocol";
import { type BeginUpdateRequest, UpdateResult } from "@purlin/protocol/purlin/v1/backend";
import type { Stack } from "../stack.js";

/** A stack's lock, and the update that goes with it. */
export interface Hold {
  readonly stack: Stack;
  readonly updateId: string;
  /** What history is to say. While it is unset, nothing has been attempted. */
  outcome?: { readonly succeeded: boolean; readonly resourceChanges?: Readonly<Record<string, number>> };
}

export type HoldOptions = Partial<Omit<BeginUpdateRequest, "name">> & { readonly signal?: AbortSignal | undefined };

export async function holding<T>(
  stack: Stack,
  { signal, ...request }: HoldOptions,
  work: (hold: Hold) => Promise<T>,
): Promise<T> {
  const { client } = stack.backend;
  const { updateId, notices } = await client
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
  const hold: Hold = { stack, updateId };
  const end = async (): Promise<void> => {
    const { UPDATE_RESULT_ABANDONED, UPDATE_RESULT_FAILED, UPDATE_RESULT_SUCCEEDED } = UpdateResult;
    const { outcome } = hold;
    const result = !outcome
      ? UPDATE_RESULT_ABANDONED
      : outcome.succeeded
        ? UPDATE_RESULT_SUCCEEDED
        : UPDATE_RESULT_FAILED;
    await client.endUpdate({ updateId, result, resourceChanges: outcome?.resourceChanges });
  };
  let result: T;
  try {
    result = await work(hold);
  } catch (error) {
    // The first failure is the cause. What is not published now, the next command finds in the journal.
    await end().catch(() => undefined);
    throw error;
  }
  await end();
  return result;
}

export function readStoredState(
  { workspace, backend, name }: Stack,
  options: { allowInvalid?: boolean | undefined; version?: number | undefined } = {},
): Promise<StoredDeployment> {
  const allowInvalid = options.allowInvalid || workspace.options.disableIntegrityChecking;
  return fromStateChunks(backend.client.readState({ name, version: options.version, allowInvalid }));
}

/** The backend verifies the state, and publishes it when the hold ends. */
export async function stageState(hold: Hold, state: StoredDeployment, allowInvalid = false): Promise<void> {
  const { stack, updateId } = hold;
  await stack.backend.client.replaceState(
    [...toStateChunks(state)].map((chunk) => ({ updateId, chunk, allowInvalid })),
  );
  hold.outcome = { succeeded: true };
}
