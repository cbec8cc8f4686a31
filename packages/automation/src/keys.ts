import { decryptSecrets, PurlinError, type SecretsProvider, type StoredDeployment } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import type { StackFile } from "@purlin/workspace";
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

/** The key that new secrets go under: the stack file's, else the state's, else a new one. It notes the key in `file`. */
export async function stackKey(stack: Stack, file: StackFile): Promise<SecretsManager> {
  const { keyring } = stack.workspace;
  if (file.secretsProvider) return keyring.open(file.secretsProvider);
  const stored = await stateKeyOf(stack);
  const kind = file.secretsProviderUrl ?? "passphrase";
  const fits = stored && (file.secretsProviderUrl === undefined || kind === (stored.state?.url ?? "passphrase"));
  const manager = fits ? keyring.open(stored) : await keyring.create(kind);
  file.setSecretsProvider(manager.provider);
  return manager;
}
