import { encryptSecrets } from "@purlin/model";
import { plaintextsOf, reencrypt } from "./config/entries.js";
import { createKey, decryptState, kindOfKey, noteKey, stackKey } from "./keys.js";
import { loadStackFile, type Stack } from "./stack.js";
import { holding, readStoredState, stageState } from "./state/hold.js";

/**
 * Puts the config and the state under a new key. Each of the two names its own key, so they stay readable if this is
 * cut off between them, and the next update finishes the change. Gives the number of secrets in the config.
 */
export function changeSecretsProvider(
  stack: Stack,
  kind: string,
  newPassphrase?: () => Promise<string>,
): Promise<number> {
  const { workspace } = stack;
  return holding(stack, { kind: "import", message: "Changed the secrets provider" }, async (hold) => {
    const [file, stored] = await Promise.all([loadStackFile(stack), readStoredState(stack)]);
    const plain = await plaintextsOf(file.values().values(), () => stackKey(stack, file));
    const state = await decryptState(workspace, stored, stored);

    const isRotation = kindOfKey(stack, kind) === "passphrase" && stored.secrets_providers?.type === "passphrase";
    const manager = await createKey(stack, kind, isRotation ? await newPassphrase?.() : undefined);

    const next = await encryptSecrets({ ...state, secrets_providers: manager.provider }, manager.encrypt);
    file.replaceCiphertexts(await reencrypt(plain, () => manager));
    noteKey(file, manager.provider);
    await file.save();
    await stageState(hold, next);
    return plain.size;
  });
}
