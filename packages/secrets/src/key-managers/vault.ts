import { type JsonObject, messageOf } from "@purlin/model";
import type { KeyAddress, KeyManager, Refusal } from "./key-manager.js";
import { VaultClient, VaultError } from "./vault-client.js";
import { readVaultSettings } from "./vault-settings.js";

export function open({ key, parameters, env }: KeyAddress): KeyManager {
  const client = new VaultClient(readVaultSettings(env));
  const engine = (parameters.get("engine") || "transit").split("/").filter(Boolean);
  const transit = async (operation: "encrypt" | "decrypt", body: object): Promise<JsonObject> =>
    (await client.call([...engine, operation, key], body)).data;
  return {
    network: client.settings.network,
    endpoint: client.settings.url,
    async wrap(plain) {
      const { ciphertext } = await transit("encrypt", { plaintext: Buffer.from(plain).toString("base64") });
      return typeof ciphertext === "string" ? Buffer.from(ciphertext) : undefined;
    },
    async unwrap(wrapped) {
      const { plaintext } = await transit("decrypt", { ciphertext: Buffer.from(wrapped).toString() });
      return typeof plaintext === "string" ? Buffer.from(plaintext, "base64") : undefined;
    },
    explain,
    close: () => client.close(),
  };
}

function explain(error: unknown): Refusal {
  const reason = messageOf(error);
  if (!(error instanceof VaultError)) return { reason };
  return { reason, status: error.status, hint: hintFor(error) };
}

function hintFor({ status, message }: VaultError): string | undefined {
  if (message.includes("is sealed")) return "Have Vault unsealed, and run the command again.";
  if (message.includes("HTTP request to an HTTPS server")) return "Write https:// in VAULT_ADDR.";
  if (status === 403)
    return "Run `vault login` or renew VAULT_TOKEN. Its policy needs `update` on the key's encrypt and decrypt paths.";
  if (status === 404) return "Check VAULT_ADDR and VAULT_NAMESPACE. If transit is mounted elsewhere, add ?engine=PATH.";
  return undefined;
}
