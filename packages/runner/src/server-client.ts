// The runner's calls to the server.
import { setTimeout as sleep } from "node:timers/promises";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, request } from "@purlin/http/dispatcher";
import { isJsonObject, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";

const TIMEOUT_MS = 20_000;
const MAX_ANSWER_BYTES = 256 * 1024 ** 2;
const RETRY_MS = 500;

export interface Call {
  readonly method?: "POST" | "PUT";
  /** What follows /api/. */
  readonly path: string;
  readonly token: string;
  readonly body: object;
}

interface Answer {
  readonly status: number;
  readonly text: string;
}

/** Whether the server may answer the same call if it is repeated. */
export function isOutage(error: unknown): boolean {
  return isPurlinError(error, "STORE_FAILED");
}

/** Whether the server no longer takes the token, or has given its job to somebody else. */
export function isLost(error: unknown): boolean {
  return isPurlinError(error, "LEASE_LOST");
}

function checkedUrl(url: string): string {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed && /^https?:$/.test(parsed.protocol) && !(parsed.username || parsed.password || parsed.search))
    return parsed.href.replace(/\/+$/, "");
  throw new PurlinError("BACKEND_UNSUPPORTED", "a runner needs the http:// or https:// URL of a Purlin server", {
    hint: "Give it with --server, with no user, password or query in it.",
  });
}

export class ServerClient {
  /** Those of the server's instances, with no slash at their ends. */
  readonly urls: readonly string[];
  readonly #env: Environment;
  readonly #dispatcher: Dispatcher;
  #current = 0;

  constructor(urls: readonly string[], env: Environment) {
    this.urls = urls.map(checkedUrl);
    this.#env = env;
    const limits = { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS, maxResponseSize: MAX_ANSWER_BYTES };
    this.#dispatcher = createDispatcher({ env }, limits);
  }

  /** The instance that is in use. */
  get url(): string {
    return this.urls[this.#current] ?? "";
  }

  /** Makes one attempt. An answer with no content gives undefined. After an outage, the next goes to another instance. */
  async call<T>(call: Call): Promise<T | undefined> {
    const [used, url] = [this.#current, this.url];
    try {
      return readAnswer<T>(url, await this.#send(url, call));
    } catch (error) {
      if (isOutage(error)) this.#current = (used + 1) % this.urls.length;
      throw error;
    }
  }

  /** Repeats a call through an outage of up to `seconds`. */
  async insist<T>(call: Call, seconds: number): Promise<T | undefined> {
    for (const deadline = Date.now() + seconds * 1000; ; await sleep(RETRY_MS * (0.5 + Math.random()))) {
      const isLastAttempt = Date.now() >= deadline;
      try {
        return await this.call<T>(call);
      } catch (error) {
        if (isLastAttempt || !isOutage(error)) throw error;
      }
    }
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #send(url: string, { method = "POST", path, token, body }: Call): Promise<Answer> {
    try {
      const response = await request(`${url}/api/${path}`, {
        method,
        headers: { authorization: `token ${token}`, "content-type": "application/json", "user-agent": "purlin" },
        body: JSON.stringify(body),
        dispatcher: this.#dispatcher,
      });
      return { status: response.statusCode, text: await response.body.text() };
    } catch (error) {
      const known = describeNetworkFailure(error, { env: this.#env }, url);
      throw new PurlinError("STORE_FAILED", `${url} cannot be reached: ${known?.reason ?? messageOf(error)}`, {
        hint: known?.hint,
      });
    }
  }
}

function readAnswer<T>(url: string, { status, text }: Answer): T | undefined {
  const answer = parseOrNothing(text);
  if (status < 300 && (text === "" || isJsonObject(answer))) return answer as T | undefined;
  const message = isJsonObject(answer) && typeof answer.message === "string" ? answer.message : undefined;
  const said = `${url} answered ${status}${message === undefined ? ", and not as a Purlin server does" : `: ${message}`}`;
  // An answer with no message is from a proxy that has no server behind it.
  if (message === undefined || status >= 500 || status === 408 || status === 429)
    throw new PurlinError("STORE_FAILED", said);
  throw new PurlinError(status === 401 || status === 409 ? "LEASE_LOST" : "REQUEST_REFUSED", said);
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
