import { encryptSecrets } from "@purlin/model";
import { ciphertextsIn } from "./config.js";
import { decryptState, stackKey } from "./keys.js";
import { loadStackFile, type Stack } from "./stacks.js";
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
    const ciphertexts = ciphertextsIn(file.values().values());
    const plaintexts = ciphertexts.length > 0 ? await (await stackKey(stack, file)).decrypt(ciphertexts) : [];
    const state = await decryptState(workspace, stored, stored);

    const isRotation = (kind === "passphrase" || kind === "default") && stored.secrets_providers?.type === "passphrase";
    const manager = await workspace.keyring.create(kind, isRotation ? await newPassphrase?.() : undefined);
    const replacements = await manager.encrypt(plaintexts);
    const next = await encryptSecrets({ ...state, secrets_providers: manager.provider }, manager.encrypt);
    file.replaceCiphertexts(
      new Map(ciphertexts.map((ciphertext, index) => [ciphertext, replacements[index] ?? ciphertext])),
    );
    file.setSecretsProvider(manager.provider);
    await file.save();
    await stageState(hold, next);
    return ciphertexts.length;
  });
}
