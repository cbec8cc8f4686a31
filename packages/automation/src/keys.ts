import { decryptSecrets, PurlinError, type SecretsProvider, type StoredDeployment } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import { ciphertextsIn, type StackFile } from "@purlin/workspace";
import { describeStack, type Stack } from "./stack.js";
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
export async function createKey(stack: Stack, kind = "default", passphrase?: string): Promise<SecretsManager> {
  const { workspace, backend, name } = stack;
  if (kindOfKey(stack, kind) !== "service") return workspace.keyring.create(kind, passphrase);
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
