// HashiCorp has no SDK for Node, and the transit engine takes two plain requests.
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { KeyManager, KeyAddress } from "./key-manager.js";

const TIMEOUT_MS = 60_000;

interface Reply {
  readonly data?: { readonly ciphertext?: string; readonly plaintext?: string };
  readonly errors?: readonly string[];
}

export function open({ key, parameters, env }: KeyAddress): KeyManager {
  const server = env.VAULT_SERVER_URL || env.VAULT_ADDR;
  if (!server) throw new Error("VAULT_ADDR is not set");

  async function transit(operation: "encrypt" | "decrypt", body: object): Promise<NonNullable<Reply["data"]>> {
    const token =
      env.VAULT_SERVER_TOKEN ||
      env.VAULT_TOKEN ||
      (await readFile(join(env.HOME || homedir(), ".vault-token"), "utf8").catch(() => ""));
    const path = [...(parameters.get("engine") ?? "transit").split("/"), operation, key]
      .map(encodeURIComponent)
      .join("/");
    const response = await fetch(`${server?.replace(/\/$/, "")}/v1/${path}`, {
      method: "POST",
      headers: {
        "X-Vault-Token": token.trim(),
        ...(env.VAULT_NAMESPACE && { "X-Vault-Namespace": env.VAULT_NAMESPACE }),
      },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { data, errors = [] } = (await response.json().catch(() => ({}))) as Reply;
    if (response.ok && data) return data;
    throw new Error(`Vault answered ${response.status}: ${errors.join("; ").replace(/\s+/g, " ")}`);
  }

  return {
    wrap: async (plain) =>
      Buffer.from((await transit("encrypt", { plaintext: Buffer.from(plain).toString("base64") })).ciphertext ?? ""),
    unwrap: async (wrapped) =>
      Buffer.from(
        (await transit("decrypt", { ciphertext: Buffer.from(wrapped).toString() })).plaintext ?? "",
        "base64",
      ),
  };
}
