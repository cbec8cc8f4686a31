import { encryptSecrets, isUnreadableState, type StoredDeployment, verifyIntegrity } from "@purlin/model";
import { openKey } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "../stack.js";
import { diffStates, type StateChange } from "./diff.js";
import { readStoredState, stageState, withUpdate } from "./update.js";

export interface EditOptions extends OptionsOf<"stack import"> {
  /** Is shown the effect, and throws to stop. */
  readonly confirm?: ((changes: readonly StateChange[]) => Promise<void>) | undefined;

  /** Starts from state that is invalid. The result is verified all the same. */
  readonly allowInvalid?: boolean | undefined;
}

/** Changes a stack's state under its lock. History keeps the state as it was. Secrets stay encrypted throughout. */
export function editState(
  stack: Stack,
  message: string,
  change: (state: StoredDeployment) => StoredDeployment | Promise<StoredDeployment>,
  { confirm, waitForLockSeconds, allowInvalid, force }: EditOptions = {},
): Promise<StateChange[]> {
  return withUpdate(stack, { kind: "import", message, waitForLockSeconds, allowInvalid }, async (update) => {
    const before = await readStoredState(stack, { allowInvalid }).catch((error: unknown) => {
      if (force && isUnreadableState(error)) return {};
      throw error;
    });
    const changed = await change(before);
    // An import or an edit by hand may bring secrets in plain.
    const after = await encryptSecrets(changed, (texts) =>
      openKey(stack.workspace, changed.secrets_providers).encrypt(texts),
    );
    if (!force) verifyIntegrity(after);
    const changes = diffStates(before, after);
    await confirm?.(changes);
    await stageState(update, after, force);
    return changes;
  });
}
