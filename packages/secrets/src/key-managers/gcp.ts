import { KeyManagementServiceClient } from "@google-cloud/kms";
import type { KeyManager, KeyAddress } from "./key-manager.js";

export function open({ key: name, env }: KeyAddress): KeyManager {
  const {
    GOOGLE_CREDENTIALS: given,
    GOOGLE_APPLICATION_CREDENTIALS: keyFilename,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDKMS: override,
  } = env;
  const endpoint = override ? new URL(override) : undefined;
  const client = new KeyManagementServiceClient({
    // Plain HTTPS, which works through proxies and starts faster than gRPC.
    fallback: true,
    ...(given?.trimStart().startsWith("{")
      ? { credentials: parseCredentials(given) }
      : { keyFilename: given ?? keyFilename }),
    ...(endpoint && {
      apiEndpoint: endpoint.hostname,
      port: Number(endpoint.port || 443),
      protocol: endpoint.protocol.slice(0, -1),
    }),
  });
  return {
    wrap: async (plaintext) => (await client.encrypt({ name, plaintext }))[0].ciphertext as Uint8Array,
    unwrap: async (ciphertext) => (await client.decrypt({ name, ciphertext }))[0].plaintext as Uint8Array,
    close: () => client.close().catch(() => undefined),
  };
}

function parseCredentials(json: string): object {
  try {
    return JSON.parse(json) as object;
  } catch {
    // The parser's message would quote the key.
    throw new Error("GOOGLE_CREDENTIALS is not valid JSON");
  }
}
