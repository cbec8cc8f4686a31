import type { SecretsProvider } from "@purlin/model";
import { implement, type Service } from "@purlin/protocol";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import type { Keyring, SecretsManager } from "@purlin/secrets";

/** Serves a backend, which names the key in each request. */
export function keyService(keyring: Keyring): Service {
  const open = (json: string): SecretsManager => keyring.open(JSON.parse(json) as SecretsProvider);
  return implement(SecretsDefinition, {
    encrypt: async ({ secretsProviderJson, plaintexts }) => ({
      ciphertexts: [...(await open(secretsProviderJson).encrypt(plaintexts))],
    }),
    decrypt: async ({ secretsProviderJson, ciphertexts }) => ({
      plaintexts: [...(await open(secretsProviderJson).decrypt(ciphertexts))],
    }),
  });
}
