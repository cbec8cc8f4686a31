import { isDeepStrictEqual } from "node:util";
import {
  decryptSecrets,
  encryptSecrets,
  findStoredSecrets,
  isPurlinError,
  PurlinError,
  type SecretsProvider,
  type StoredDeployment,
} from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import { ciphertextsIn, type StackFile } from "@purlin/workspace";
import { describeStack, fullName, ownStackFile, type Stack } from "./stack.js";
import type { Workspace } from "./workspace.js";

export function openKey({ keyring }: Workspace, provider: SecretsProvider | undefined): SecretsManager {
  if (provider) return keyring.open(provider);
  throw new PurlinError("SECRETS_PROVIDER_INVALID", "there are secrets, but nothing says which key they are under", {
    hint: "Restore `encryptionsalt` or `encryptedkey` in the stack file, or `secrets_providers` in the state.",
  });
}

export function decryptState<T>(
  workspace: Workspace,
  { secrets_providers: provider }: StoredDeployment,
  part: T,
): Promise<T> {
  return decryptSecrets(part, (texts) => openKey(workspace, provider).decrypt(texts));
}

export async function stateKeyOf(stack: Stack): Promise<SecretsProvider | undefined> {
  const { secretsProviderJson } = await describeStack(stack);
  return secretsProviderJson ? (JSON.parse(secretsProviderJson) as SecretsProvider) : undefined;
}

/** `kind` is `passphrase`, the URL of a key, or `default`: the backend's own if it keeps keys, and else a passphrase. */
export async function createKey(
  stack: Stack,
  kind = "default",
  passphrase?: string,
  recoveryUrl?: string,
): Promise<SecretsManager> {
  const { workspace, backend, name } = stack;
  if (kindOfKey(stack, kind) !== "service") return workspace.keyring.create(kind, passphrase, recoveryUrl);
  const state = { url: backend.info.url, owner: name.organization, project: name.project, stack: name.stack };
  return workspace.keyring.open({ type: "service", state });
}

/** Says what `default` means for this stack. */
export function kindOfKey({ backend }: Stack, kind = "default"): string {
  if (kind === "service" && !backend.info.keepsKeys)
    throw new PurlinError("SECRETS_PROVIDER_INVALID", `${backend.info.url} keeps no keys`, {
      hint: "Use a passphrase.",
    });
  if (kind !== "default") return kind;
  return backend.info.keepsKeys ? "service" : "passphrase";
}

export function kindOf({ type, state }: SecretsProvider): string {
  return type === "cloud" && typeof state?.url === "string" ? state.url : type;
}

/** A stack file names a server's key by naming none. */
export function noteKey(file: StackFile, provider: SecretsProvider): void {
  file.setSecretsProvider(provider.type === "service" ? { type: provider.type } : provider);
}

/** The key that new secrets go under: the stack file's, else the state's, else a new one. It notes the key in `file`. */
export async function stackKey(stack: Stack, file: StackFile): Promise<SecretsManager> {
  const { keyring } = stack.workspace;
  if (file.secretsProvider) return keyring.open(file.secretsProvider);
  const stored = await stateKeyOf(stack);
  // Every other key starts its ciphertexts with a version.
  const hasServiceSecrets =
    stack.backend.info.keepsKeys && ciphertextsIn(file.values().values()).some((text) => !text.startsWith("v1:"));
  const named = file.secretsProviderUrl ?? (hasServiceSecrets ? "service" : undefined);
  const fits = stored && (named === undefined || kindOfKey(stack, named) === kindOf(stored));
  const manager = fits ? keyring.open(stored) : await createKey(stack, named);
  noteKey(file, manager.provider);
  return manager;
}

/**
 * Puts state from an export or from history under the key that the stack has now. Under its own key it could not be
 * read along with the stack's config, since a command has only one passphrase. `current` is the state that it replaces.
 */
export async function underCurrentKey(
  stack: Stack,
  state: StoredDeployment,
  current: StoredDeployment,
): Promise<StoredDeployment> {
  const { workspace } = stack;
  const own = state.secrets_providers;
  const key = (await ownStackFile(stack))?.secretsProvider ?? current.secrets_providers;
  // A server's key belongs to one stack and is deleted with it, so no other stack may stay under it.
  const target = key ?? (own?.type === "service" ? (await createKey(stack)).provider : own);
  const isEncrypted = findStoredSecrets(state).some((secret) => secret.plaintext === undefined);
  const secretsProviders = target && { secrets_providers: target };
  if (!isEncrypted) return { ...state, ...secretsProviders };
  if (isDeepStrictEqual(own, target)) return decryptState(workspace, state, state).then(() => state);
  try {
    const plain = await decryptState(workspace, state, state);
    return await encryptSecrets({ ...plain, ...secretsProviders }, (texts) =>
      openKey(workspace, target).encrypt(texts),
    );
  } catch (error) {
    if (!isPurlinError(error, "PASSPHRASE_WRONG")) throw error;
    throw new PurlinError(
      "PASSPHRASE_WRONG",
      `incorrect passphrase: the secrets of that state are under another key than ${fullName(stack.name)} has now, and the passphrase does not open both`,
      {
        cause: error,
        hint: "With the passphrase of that state, run `purlin stack export --show-secrets`, adding `--version N` for an earlier version. Pipe that into `purlin stack import` with the current passphrase.",
      },
    );
  }
}
