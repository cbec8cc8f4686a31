import { DecryptCommand, EncryptCommand, KMSClient } from "@aws-sdk/client-kms";
import type { KeyManager, KeyAddress } from "./key-manager.js";

const CONTEXT_PREFIX = "context_";

export function open({ key, parameters, env }: KeyAddress): KeyManager {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  } = env;
  const profile = parameters.get("profile") ?? undefined;
  const client = new KMSClient({
    region:
      parameters.get("region") ?? /^arn:[^:]+:kms:([^:]+):/.exec(key)?.[1] ?? env.AWS_REGION ?? env.AWS_DEFAULT_REGION,
    endpoint: parameters.get("endpoint") ?? env.AWS_ENDPOINT_URL_KMS ?? env.AWS_ENDPOINT_URL,
    profile,
    credentials:
      accessKeyId && secretAccessKey && !profile ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
  });
  const context = [...parameters].filter(([name]) => name.startsWith(CONTEXT_PREFIX));
  const EncryptionContext = Object.fromEntries(
    context.map(([name, value]) => [name.slice(CONTEXT_PREFIX.length), value]),
  );
  return {
    wrap: async (Plaintext) =>
      (await client.send(new EncryptCommand({ KeyId: key, Plaintext, EncryptionContext })))
        .CiphertextBlob as Uint8Array,
    // The ciphertext names its key, which an alias may no longer point at.
    unwrap: async (CiphertextBlob) =>
      (await client.send(new DecryptCommand({ CiphertextBlob, EncryptionContext }))).Plaintext as Uint8Array,
    close: () => client.destroy(),
  };
}
