import { isDeepStrictEqual } from "node:util";
import { encryptSecrets } from "@purlin/model";
import { plaintextsOf, reencrypt } from "./config/entries.js";
import { createKey, decryptState, kindOfKey, noteKey, stackKey } from "./keys.js";
import { loadStackFile, type Stack } from "./stack.js";
import { assertNotMigrated } from "./stacks/migrated.js";
import { readStoredState, stageState, withUpdate } from "./state/update.js";

/**
 * Puts the config and the state under a new key. Each of the two names its own key, so if this is cut off between
 * them, running it again finishes the change. Returns the number of secrets in the config.
 */
export function changeSecretsProvider(
  stack: Stack,
  kind: string,
  newPassphrase?: () => Promise<string>,
): Promise<number> {
  const { workspace } = stack;
  return withUpdate(stack, { kind: "import", message: "Changed the secrets provider" }, async (update) => {
    await assertNotMigrated(stack);
    const [file, stored] = await Promise.all([loadStackFile(stack), readStoredState(stack)]);
    const state = await decryptState(workspace, stored, stored);
    // The environment has the old passphrase, so the new one has to be asked for.
    const hasPassphrase = [stored.secrets_providers, file.secretsProvider].some((key) => key?.type === "passphrase");
    const asks = kindOfKey(stack, kind) === "passphrase" && (hasPassphrase || !workspace.keyring.hasPassphrase);
    const passphrase = asks ? await newPassphrase?.() : undefined;
    const plain = await plaintextsOf(file.values().values(), async () => {
      const key = await stackKey(stack, file);
      const isHalfChanged = passphrase !== undefined && !isDeepStrictEqual(key.provider, stored.secrets_providers);
      return isHalfChanged ? workspace.keyring.open(key.provider, passphrase) : key;
    });
    const manager = await createKey(stack, kind, passphrase);

    file.replaceCiphertexts(await reencrypt(plain, () => manager));
    noteKey(file, manager.provider);
    // The state is published only when the lock is released, so a failure up to then leaves both under the old key.
    await stageState(update, await encryptSecrets({ ...state, secrets_providers: manager.provider }, manager.encrypt));
    await file.save().catch((error: unknown) => {
      delete update.outcome;
      throw error;
    });
    return plain.size;
  });
}
