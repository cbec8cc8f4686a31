// Puts a stack under another key: its config file, then its state, then its history. Each of them names its own key,
// so if this is cut off between them, running it again finishes the change.
import { encryptSecrets, type SecretsProvider } from "@purlin/model";
import { recoveryUrlOf, type SecretsManager } from "@purlin/secrets";
import type { OptionsOf } from "@purlin/spec";
import type { StackFile } from "@purlin/workspace";
import { plaintextsOf, reencrypt } from "../config/entries.js";
import { createKey, decryptState, kindOfKey, noteKey, stackKey, stateKeyOf } from "../keys.js";
import { loadStackFile, type Stack } from "../stack.js";
import { assertNotMigrated } from "./migrated.js";
import { assertEncryptedIfRequired, newDataKey } from "../state-key.js";
import { readStoredState, stageDataKey, stageState, withUpdate } from "../state/update.js";
import { convertHistory, type HistoryConversion } from "../state/convert-history.js";

export type RotationOptions = OptionsOf<"stack change-secrets-provider">;

export interface PresentKeys {
  readonly file: StackFile;
  /** The one that the state is under. */
  readonly stored: SecretsProvider | undefined;
  readonly isEncrypted: boolean;
}

export interface NextKey {
  readonly manager: SecretsManager;
  /** It opens what the stack file's key has encrypted, so the config stays as it is. */
  readonly opensConfig?: boolean;
}

export interface Rotation {
  /** The number of secrets in the config. Undefined if the key was already as it should be. */
  readonly configSecrets: number | undefined;
  /** Undefined if history was left as it is. */
  readonly history: HistoryConversion | undefined;
}

/**
 * Puts the config, the state, and on a self-managed backend history and backups, under a new key. Returns the number of
 * secrets in the config.
 */
export async function changeSecretsProvider(
  stack: Stack,
  kind: string,
  newPassphrase?: () => Promise<string>,
  options: RotationOptions = {},
): Promise<number> {
  const { workspace } = stack;
  const { keyring } = workspace;
  const [{ secretsProvider: named }, current] = await Promise.all([loadStackFile(stack), stateKeyOf(stack)]);
  // The environment has the old passphrase, so the new one has to be asked for.
  const hasPassphrase = [current, named].some((key) => key?.type === "passphrase");
  const asks = kindOfKey(stack, kind) === "passphrase" && (hasPassphrase || !keyring.hasPassphrase);
  let answer: Promise<string> | undefined;
  const ask = asks && newPassphrase ? () => (answer ??= newPassphrase()) : undefined;

  async function choose({ file, stored }: PresentKeys): Promise<NextKey> {
    const recoveryUrl = recoveryUrlOf(file.secretsProvider ?? stored);
    const manager = await createKey(stack, kind, await ask?.(), recoveryUrl);
    if (recoveryUrl !== undefined) {
      const isKept = recoveryUrlOf(manager.provider) !== undefined;
      workspace.notify(isKept ? `${recoveryUrl} stays the recovery key` : "a server's key has no recovery key");
    }
    return { manager };
  }
  // An earlier run may have put any part under the new passphrase.
  const rotation = await keyring.alsoTrying(ask, () => rotate(stack, "Changed the secrets provider", choose, options));
  return rotation.configSecrets ?? 0;
}

/** If `choose` gives no key, only history is brought under the present one. */
export async function rotate(
  stack: Stack,
  message: string,
  choose: (present: PresentKeys) => Promise<NextKey | undefined>,
  { keepHistory, waitForLockSeconds }: RotationOptions,
): Promise<Rotation> {
  await assertEncryptedIfRequired(stack);
  const request = { kind: "import", message, waitForLockSeconds, changesKey: true };
  const { configSecrets, ...keys } = await withUpdate(stack, request, async (update) => {
    await assertNotMigrated(stack);
    const [file, stored] = await Promise.all([loadStackFile(stack), readStoredState(stack)]);
    const state = await decryptState(stack.workspace, stored, stored);
    const plain = await plaintextsOf(file.values().values(), () => stackKey(stack, file));
    const { dataKey } = update;
    const next = await choose({
      file,
      stored: dataKey?.provider ?? stored.secrets_providers,
      isEncrypted: Boolean(dataKey),
    });
    if (!next) return { configSecrets: undefined, dataKey, provider: file.secretsProvider };
    const { manager, opensConfig } = next;
    const nextDataKey = dataKey && (await newDataKey(stack, manager));

    if (!opensConfig) file.replaceCiphertexts(await reencrypt(plain, () => manager));
    noteKey(file, manager.provider);
    try {
      // The state is published only when the lock is released, so a failure up to then leaves both under the old key.
      await stageState(
        update,
        await encryptSecrets({ ...state, secrets_providers: manager.provider }, manager.encrypt),
      );
      if (nextDataKey) await stageDataKey(update, nextDataKey);
      await file.save();
    } catch (error) {
      delete update.outcome;
      throw error;
    }
    return { configSecrets: plain.size, dataKey: nextDataKey, provider: manager.provider };
  });
  const converts = stack.backend.info.encryptsState && !keepHistory;
  return { configSecrets, history: converts ? await convertHistory(stack, keys, waitForLockSeconds) : undefined };
}
