import { batchesBySize, DATA_KEY_BYTES, PurlinError, type SecretsProvider, type StateKey } from "@purlin/model";
import { type Channel, createClient } from "@purlin/protocol";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";

/** Uses the keys of stacks, which stay with whoever opened the backend. */
export interface KeyService {
  /** Asks once for each key, so a key manager that fails later does not stop an update. */
  unwrap(key: StateKey): Promise<Uint8Array>;
  encrypt(provider: SecretsProvider, plaintexts: readonly string[]): Promise<readonly string[]>;
  decrypt(provider: SecretsProvider, ciphertexts: readonly string[]): Promise<readonly string[]>;
}

/** The most text in one call. */
const BATCH_BYTES = 16 * 1024 ** 2;

export function connectKeyService(channel: Channel): KeyService {
  const client = createClient(SecretsDefinition, channel);
  const dataKeys = new Map<string, Promise<Uint8Array>>();
  const service: KeyService = {
    encrypt: (provider, texts) =>
      inBatches(texts, async (plaintexts) => {
        return (await client.encrypt({ secretsProviderJson: JSON.stringify(provider), plaintexts })).ciphertexts;
      }),
    decrypt: (provider, texts) =>
      inBatches(texts, async (ciphertexts) => {
        return (await client.decrypt({ secretsProviderJson: JSON.stringify(provider), ciphertexts })).plaintexts;
      }),
    unwrap(key) {
      const known = dataKeys.get(key.wrapped);
      if (known) return known;
      const dataKey = service.decrypt(key.provider, [key.wrapped]).then(([text = ""]) => {
        const bytes = Buffer.from(text, "base64");
        if (bytes.length === DATA_KEY_BYTES) return bytes;
        throw new PurlinError("STATE_ALTERED", "what is stored as its data key is no key");
      });
      dataKeys.set(key.wrapped, dataKey);
      dataKey.catch(() => dataKeys.delete(key.wrapped));
      return dataKey;
    },
  };
  return service;
}

async function inBatches(texts: readonly string[], call: (batch: string[]) => Promise<string[]>): Promise<string[]> {
  const results: string[][] = [];
  for (const batch of batchesBySize(texts, ({ length }) => length, BATCH_BYTES)) results.push(await call(batch));
  return results.flat();
}
