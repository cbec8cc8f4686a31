// HashiCorp has no SDK for Node, and the transit engine takes two plain requests.
import { setTimeout as sleep } from "node:timers/promises";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, request } from "@purlin/http/dispatcher";
import { isJsonObject, isList, type JsonObject, messageOf } from "@purlin/model";
import pRetry from "p-retry";
import type { KeyAddress, KeyManager, Refusal } from "./key-manager.js";
import { readVaultSettings } from "./vault-settings.js";

const MAX_ANSWER_BYTES = 1024 ** 2;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 10_000;
/** 412 means that a standby has not caught up yet. */
const TRANSIENT_STATUSES = [412, 429, 500, 502, 503, 504];

class VaultError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly retryAfterMs: number,
  ) {
    super(`Vault answered ${status}: ${detail}`);
  }
}

export function open({ key, parameters, env }: KeyAddress): KeyManager {
  const { url, socketPath, network, headers, retries, timeoutMs, followsRedirect } = readVaultSettings(env);
  const engine = (parameters.get("engine") || "transit").split("/").filter(Boolean);
  const dispatcher = createDispatcher(network, { socketPath, maxResponseSize: MAX_ANSWER_BYTES });

  /** A standby redirects to the active node. The token follows once, and never from https to http. */
  async function post(target: URL, body: string): Promise<JsonObject> {
    const signal = AbortSignal.timeout(timeoutMs);
    // Behind a proxy, undici writes the host into the headers that it is given.
    const send = (to: URL): Promise<Dispatcher.ResponseData> =>
      request(to, { method: "POST", headers: { ...headers }, body, dispatcher, signal }).catch((cause: unknown) => {
        throw new Error(messageOf(cause), { cause });
      });
    const response = await send(target);
    const {
      statusCode,
      headers: { location },
    } = response;
    const next =
      [301, 302, 307].includes(statusCode) && typeof location === "string" && URL.parse(location, target.href);
    if (!followsRedirect || !next || (target.protocol === "https:" && next.protocol !== "https:"))
      return dataOf(response);
    await response.body.dump();
    return dataOf(await send(next));
  }

  async function shouldRetry({ error }: { error: Error }): Promise<boolean> {
    if (!(error instanceof VaultError)) return describeNetworkFailure(error, network, url)?.isPermanent === false;
    return TRANSIENT_STATUSES.includes(error.status) && sleep(Math.min(error.retryAfterMs, LONGEST_DELAY_MS), true);
  }

  function transit(operation: "encrypt" | "decrypt", body: object): Promise<JsonObject> {
    const target = new URL(`${url}/v1/${[...engine, operation, key].map(encodeURIComponent).join("/")}`);
    const delays = { minTimeout: FIRST_DELAY_MS, maxTimeout: LONGEST_DELAY_MS, randomize: true };
    return pRetry(() => post(target, JSON.stringify(body)), { ...delays, retries, shouldRetry });
  }

  return {
    network,
    endpoint: url,
    async wrap(plain) {
      const { ciphertext } = await transit("encrypt", { plaintext: Buffer.from(plain).toString("base64") });
      return typeof ciphertext === "string" ? Buffer.from(ciphertext) : undefined;
    },
    async unwrap(wrapped) {
      const { plaintext } = await transit("decrypt", { ciphertext: Buffer.from(wrapped).toString() });
      return typeof plaintext === "string" ? Buffer.from(plaintext, "base64") : undefined;
    },
    explain,
    close: () => dispatcher.destroy(),
  };
}

async function dataOf({ statusCode, headers, body }: Dispatcher.ResponseData): Promise<JsonObject> {
  const text = await body.text();
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {
    // A proxy's page, or the plain text with which a TLS listener answers http.
  }
  const { data, errors } = isJsonObject(answer) ? answer : { data: undefined, errors: undefined };
  if (statusCode === 200 && isJsonObject(data)) return data;
  const messages = errors !== undefined && isList(errors) ? errors.filter((error) => typeof error === "string") : [];
  // A successful answer may hold the stack's key, so it is never quoted.
  const detail = messages.join("; ") || (statusCode >= 400 && /^[^<{]+$/.test(text) ? text : "not Vault's own answer");
  throw new VaultError(statusCode, detail, Number(headers["retry-after"]) * 1000 || 0);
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
