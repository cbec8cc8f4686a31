// Calls to one server, with retries where they are safe.
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { errnoOf, isJsonObject, messageOf, PurlinError } from "@purlin/model";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { explain, type Refused } from "./failures.js";

/** It can be handed to another thread. */
export interface Connection {
  /** With no slash at its end. */
  readonly url: string;
  readonly token: string;
  /** Accepts any certificate. */
  readonly insecure: boolean;
  readonly env: Readonly<Record<string, string>>;
}

export interface CallOptions {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly body?: unknown;
  /** Is sent instead of the user's token. */
  readonly lease?: string;
  /** Twice has the same effect as once. Any other call is tried again only if it cannot have arrived. */
  readonly isRepeatable?: boolean;
  /** For how long to keep trying. */
  readonly patienceMs?: number;
  /** Gives the error for an answer that this call knows better. */
  readonly onRefusal?: (refused: Refused) => Error | undefined;
}

const DEFAULT_PATIENCE_MS = 15_000;
const DEFAULT_TIMEOUT_SECONDS = 120;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
const GZIP_ABOVE_BYTES = 16 * 1024;
const MAX_ANSWER_BYTES = 500 * 1024 ** 2;
const NEVER_SENT = /^(ECONNREFUSED|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const LASTING = /^(ENOTFOUND|ERR_|UND_ERR_(INVALID_ARG|RES_EXCEEDED)|UNABLE_TO|.*CERT)/;

interface Reply {
  readonly status: number;
  readonly retryAfterMs: number;
  readonly text: string;
}

export class Api {
  readonly #agent: Dispatcher;
  readonly #log: ((line: string) => void) | undefined;

  constructor(
    readonly connection: Connection,
    log?: (line: string) => void,
  ) {
    const { env, insecure } = connection;
    const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
    const proxy = (name: string): string => setting(name).replace(/^(?=[^/]+\/?$)/, "http://");
    const timeout = (Number(env.PURLIN_STORE_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS) * 1000;
    const tls = { rejectUnauthorized: !insecure };
    this.#log = log;
    this.#agent = new EnvHttpProxyAgent({
      // Each is given, even if empty, or undici would take it from this process.
      httpProxy: proxy("HTTP_PROXY"),
      httpsProxy: proxy("HTTPS_PROXY"),
      noProxy: setting("NO_PROXY") === "*" ? "*" : `${setting("NO_PROXY")},localhost,127.0.0.1,[::1]`,
      connect: tls,
      requestTls: tls,
      headersTimeout: timeout,
      bodyTimeout: timeout,
      maxResponseSize: MAX_ANSWER_BYTES,
    });
  }

  async call<T = unknown>(method: string, path: string, options: CallOptions = {}): Promise<T> {
    const { isRepeatable = method === "GET", patienceMs = DEFAULT_PATIENCE_MS } = options;
    const { url } = this.connection;
    const send = await this.#prepare(method, path, options);
    const deadline = Date.now() + patienceMs;
    for (let attempt = 0; ; attempt++) {
      // A first try that timed out has used up the patience, and still deserves a second.
      const mayGoOn = (): boolean => attempt === 0 || Date.now() < deadline;
      let pause = Math.min(FIRST_DELAY_MS * 2 ** attempt, LONGEST_DELAY_MS) * (0.5 + Math.random());
      const reply = await send().catch((error: unknown) => {
        const code = errnoOf(error) ?? "";
        if (mayGoOn() && !LASTING.test(code) && (isRepeatable || NEVER_SENT.test(code))) return undefined;
        throw unreachable(url, error, !isRepeatable && !NEVER_SENT.test(code));
      });
      this.#log?.(`${method} ${path}: ${reply?.status ?? "no answer"}`);
      if (reply && reply.status < 300) return parseAnswer(reply.text, url) as T;
      if (reply) {
        const mayPass = reply.status === 429 || (isRepeatable && (reply.status >= 500 || reply.status === 408));
        if (!mayPass || !mayGoOn()) {
          const refused = refusalIn(reply);
          throw options.onRefusal?.(refused) ?? explain(refused, url, options.lease !== undefined);
        }
        pause = Math.max(pause, Math.min(reply.retryAfterMs, patienceMs));
      }
      await sleep(pause);
    }
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #prepare(
    method: string,
    path: string,
    { query = {}, body, lease }: CallOptions,
  ): Promise<() => Promise<Reply>> {
    const target = new URL(this.connection.url + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) target.searchParams.set(name, String(value));
    const plain = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const isLarge = plain !== undefined && plain.length > GZIP_ABOVE_BYTES;
    const bytes = isLarge ? await promisify(gzip)(plain, { level: constants.Z_BEST_SPEED }) : plain;
    const headers = {
      accept: "application/vnd.pulumi+9",
      "accept-encoding": "gzip",
      "user-agent": "purlin",
      authorization: lease === undefined ? `token ${this.connection.token}` : `update-token ${lease}`,
      ...(plain && { "content-type": "application/json" }),
      ...(isLarge && { "content-encoding": "gzip" }),
    };
    return async () => {
      const response = await request(target, { method, headers, body: bytes, dispatcher: this.#agent });
      const received = Buffer.from(await response.body.arrayBuffer());
      const isPacked = response.headers["content-encoding"] === "gzip" && received.length > 0;
      const content = isPacked ? await promisify(gunzip)(received, { maxOutputLength: MAX_ANSWER_BYTES }) : received;
      const retryAfterMs = Number(response.headers["retry-after"]) * 1000 || 0;
      return { status: response.statusCode, retryAfterMs, text: content.toString() };
    };
  }
}

function parseAnswer(text: string, url: string): unknown {
  try {
    return text === "" ? {} : (JSON.parse(text) ?? {});
  } catch {
    throw new PurlinError("STORE_FAILED", `${url} does not answer in JSON`, {
      hint: "Check that this is the API's URL.",
    });
  }
}

function refusalIn({ status, text }: Reply): Refused {
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {
    // A proxy's own page.
  }
  const { message, reason } = isJsonObject(answer) ? answer : { message: undefined, reason: undefined };
  return {
    status,
    message: typeof message === "string" ? message : undefined,
    reason: typeof reason === "string" ? reason : undefined,
  };
}

function unreachable(url: string, error: unknown, mayHaveArrived: boolean): PurlinError {
  const code = errnoOf(error) ?? "";
  const hint = /CERT|UNABLE_TO/.test(code)
    ? "Name its certificate authority in NODE_EXTRA_CA_CERTS."
    : mayHaveArrived && !LASTING.test(code)
      ? "The request may have taken effect. Look at the stack before you run the command again."
      : undefined;
  return new PurlinError("STORE_FAILED", `${url} cannot be reached: ${messageOf(error) || code}`, { hint });
}
