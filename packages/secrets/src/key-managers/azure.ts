import { DefaultAzureCredential } from "@azure/identity";
import { CryptographyClient, type RsaEncryptionAlgorithm } from "@azure/keyvault-keys";
import type { KeyManager, KeyAddress } from "./key-manager.js";

export function open({ key, parameters }: KeyAddress): KeyManager {
  const algorithm = (parameters.get("algorithm") ?? "RSA-OAEP-256") as RsaEncryptionAlgorithm;
  const client = new CryptographyClient(`https://${key}`, new DefaultAzureCredential());
  // Pulumi stores the wrapped key as the service sends it, in unpadded base64url.
  return {
    async wrap(plaintext) {
      return Buffer.from(Buffer.from((await client.encrypt({ algorithm, plaintext })).result).toString("base64url"));
    },
    async unwrap(wrapped) {
      const text = Buffer.from(wrapped).toString("latin1");
      const ciphertext = /^[\w-]+$/.test(text) ? Buffer.from(text, "base64url") : wrapped;
      return (await client.decrypt({ algorithm, ciphertext })).result;
    },
  };
}
