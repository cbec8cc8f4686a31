// HashiCorp has no SDK for Node, and what Purlin asks of Vault takes a few plain requests.
import { setTimeout as sleep } from "node:timers/promises";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, request } from "@purlin/http/dispatcher";
import { isJsonObject, isList, type JsonObject, messageOf } from "@purlin/model";
import pRetry from "p-retry";
import type { VaultSettings } from "./vault-settings.js";

export { ambientVaultToken, readVaultSettings, type VaultLogin } from "./vault-settings.js";

const MAX_ANSWER_BYTES = 4 * 1024 ** 2;
const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 10_000;
/** 412 means that a standby has not caught up yet. */
const TRANSIENT_STATUSES = [412, 429, 500, 502, 503, 504];

export class VaultError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly retryAfterMs: number,
  ) {
    super(`Vault answered ${status}: ${detail}`);
  }
}

export interface VaultAnswer {
  /** Each is empty if the answer has only the other. */
  readonly data: JsonObject;
  readonly auth: JsonObject;
  /** The whole answer, with all the digits of its numbers. */
  readonly text: string;
}

export class VaultClient {
  readonly #dispatcher: Dispatcher;

  constructor(readonly settings: VaultSettings) {
    const { network, socketPath } = settings;
    this.#dispatcher = createDispatcher(network, { socketPath, maxResponseSize: MAX_ANSWER_BYTES });
  }

  /** `path` has the segments after `/v1`. With a body it is a POST, and else a GET. */
  call(path: readonly string[], body?: object): Promise<VaultAnswer> {
    const { url, network, retries } = this.settings;
    const target = new URL(`${url}/v1/${path.map(encodeURIComponent).join("/")}`);
    const delays = { minTimeout: FIRST_DELAY_MS, maxTimeout: LONGEST_DELAY_MS, randomize: true };
    async function shouldRetry({ error }: { error: Error }): Promise<boolean> {
      if (!(error instanceof VaultError)) return describeNetworkFailure(error, network, url)?.isPermanent === false;
      return TRANSIENT_STATUSES.includes(error.status) && sleep(Math.min(error.retryAfterMs, LONGEST_DELAY_MS), true);
    }
    return pRetry(() => this.#attempt(target, body && JSON.stringify(body)), { ...delays, retries, shouldRetry });
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  /** A standby redirects to the active node. The token follows once, and never from https to http. */
  async #attempt(target: URL, body: string | undefined): Promise<VaultAnswer> {
    const { headers, timeoutMs, followsRedirect } = this.settings;
    const signal = AbortSignal.timeout(timeoutMs);
    const method = body === undefined ? "GET" : "POST";
    // Behind a proxy, undici writes the host into the headers that it is given.
    const send = (to: URL): Promise<Dispatcher.ResponseData> =>
      request(to, { method, headers: { ...headers }, body, dispatcher: this.#dispatcher, signal }).catch(
        (cause: unknown) => {
          throw new Error(messageOf(cause), { cause });
        },
      );
    const response = await send(target);
    const { location } = response.headers;
    const isRedirect = [301, 302, 307].includes(response.statusCode) && typeof location === "string";
    const next = isRedirect && URL.parse(location, target.href);
    if (!followsRedirect || !next || (target.protocol === "https:" && next.protocol !== "https:"))
      return answerOf(response);
    await response.body.dump();
    return answerOf(await send(next));
  }
}

async function answerOf({ statusCode, headers, body }: Dispatcher.ResponseData): Promise<VaultAnswer> {
  const text = await body.text();
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {
    // A proxy's page, or the plain text with which a TLS listener answers http.
  }
  const { data, auth, errors }: Partial<JsonObject> = isJsonObject(answer) ? answer : {};
  if (statusCode === 200 && (isJsonObject(data) || isJsonObject(auth)))
    return { data: isJsonObject(data) ? data : {}, auth: isJsonObject(auth) ? auth : {}, text };
  const messages = errors !== undefined && isList(errors) ? errors.filter((error) => typeof error === "string") : [];
  // A successful answer may hold a secret, so it is never quoted.
  const unexplained = statusCode === 404 && isJsonObject(answer) ? "nothing is at that path" : "not Vault's own answer";
  const detail = messages.join("; ") || (statusCode >= 400 && /^[^<{]+$/.test(text) ? text : unexplained);
  throw new VaultError(statusCode, detail, Number(headers["retry-after"]) * 1000 || 0);
}
