// Calls to one server, with retries where they are safe.
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { errnoOf, isJsonObject, messageOf, parseJsonBytes, PurlinError, toJsonBytes } from "@purlin/model";
import pRetry from "p-retry";
import { type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { explain, type Refused } from "./failures.js";

/** All that is needed to call a server. It is plain data, so it can be passed to another thread. */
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
  /** A value, or the bytes of its JSON. */
  readonly body?: unknown;
  /** Is sent instead of the user's token. */
  readonly lease?: string;
  /** Twice has the same effect as once. Any other call is tried again only if it cannot have arrived. */
  readonly isRepeatable?: boolean;
  /** For how long to keep trying. */
  readonly retryForMs?: number;
  /** An update depends on the call. It is tried again after any failure that is not the API's own refusal. */
  readonly isVital?: boolean;
  /** Gives a more specific error for a refusal, or nothing for the default one. */
  readonly onRefusal?: (refused: Refused) => Error | undefined;
}

const DEFAULT_RETRY_MS = 15_000;
const DEFAULT_TIMEOUT_SECONDS = 120;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
/** After about three seconds. */
const NOTIFY_AT_ATTEMPT = 5;
const GZIP_ABOVE_BYTES = 16 * 1024;
const MAX_ANSWER_BYTES = 2 ** 31 - 1;
const NEVER_SENT = /^(ECONNREFUSED|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const LASTING = /^(ENOTFOUND|ERR_|UND_ERR_(INVALID_ARG|RES_EXCEEDED)|UNABLE_TO|.*CERT)/;

interface Reply {
  readonly status: number;
  readonly retryAfterMs: number;
  readonly body: Buffer;
}

/** An attempt that may succeed when it is repeated. */
class TransientFailure extends Error {
  constructor(
    readonly failure: Error,
    readonly retryAfterMs = 0,
  ) {
    super(failure.message);
  }
}

export interface ApiListeners {
  readonly log?: ((line: string) => void) | undefined;
  /** Tells the user why a command is waiting. */
  readonly notify?: ((message: string) => void) | undefined;
}

export class Api {
  readonly #agent: Dispatcher;
  readonly #listeners: ApiListeners;

  constructor(
    readonly connection: Connection,
    listeners: ApiListeners = {},
  ) {
    const { env, insecure } = connection;
    const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
    const proxy = (name: string): string => setting(name).replace(/^(?=[^/]+\/?$)/, "http://");
    const timeout = (Number(env.PURLIN_STORE_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS) * 1000;
    const tls = { rejectUnauthorized: !insecure };
    this.#listeners = listeners;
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
    const { isVital, retryForMs = DEFAULT_RETRY_MS } = options;
    const send = await this.#prepare(method, path, options);
    const deadline = Date.now() + retryForMs;
    const shouldRetry = async ({ error, attemptNumber }: { error: Error; attemptNumber: number }): Promise<boolean> => {
      // A first try that timed out has used up the time, and still deserves a second.
      if (!(error instanceof TransientFailure) || (attemptNumber > 1 && Date.now() >= deadline)) return false;
      if (isVital && attemptNumber === NOTIFY_AT_ATTEMPT)
        this.#listeners.notify?.(`${error.message}. Trying again for up to ${Math.ceil(retryForMs / 1000)} s`);
      await sleep(Math.min(error.retryAfterMs, retryForMs));
      return true;
    };
    const delays = { minTimeout: FIRST_DELAY_MS, maxTimeout: LONGEST_DELAY_MS, randomize: true };
    const attempt = (): Promise<unknown> => this.#attempt(method, path, options, send);
    try {
      return (await pRetry(attempt, { ...delays, retries: Infinity, shouldRetry })) as T;
    } catch (error) {
      throw error instanceof TransientFailure ? error.failure : error;
    }
  }

  async #attempt(method: string, path: string, options: CallOptions, send: () => Promise<Reply>): Promise<unknown> {
    const { isRepeatable = method === "GET", isVital = false } = options;
    const { url } = this.connection;
    const reply = await send().catch((error: unknown) => {
      this.#listeners.log?.(`${method} ${path}: no answer`);
      const code = errnoOf(error) ?? "";
      const isSafeToRepeat = isRepeatable || NEVER_SENT.test(code);
      const failure = unreachable(url, error, !isSafeToRepeat);
      throw isSafeToRepeat && (isVital || !LASTING.test(code)) ? new TransientFailure(failure) : failure;
    });
    const { status, body, retryAfterMs } = reply;
    this.#listeners.log?.(`${method} ${path}: ${status}`);
    if (status < 300) return parseAnswer(body, url);
    const refused = refusalIn(reply);
    const failure = options.onRefusal?.(refused) ?? explain(refused, url, options.lease !== undefined);
    // A proxy that has no server behind it may answer 404.
    const isOutage = status >= 500 || status === 408 || (isVital && status === 404 && refused.message === undefined);
    throw status === 429 || (isRepeatable && isOutage) ? new TransientFailure(failure, retryAfterMs) : failure;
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
    const plain = body === undefined || Buffer.isBuffer(body) ? body : toJsonBytes(body);
    const isLarge = plain !== undefined && plain.length > GZIP_ABOVE_BYTES;
    const bytes = isLarge ? await compress(plain) : plain;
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
      return { status: response.statusCode, retryAfterMs, body: content };
    };
  }
}

export function compress(data: Buffer): Promise<Buffer> {
  return promisify(gzip)(data, { level: constants.Z_BEST_SPEED });
}

function parseAnswer(body: Buffer, url: string): unknown {
  try {
    return body.length === 0 ? {} : (parseJsonBytes(body) ?? {});
  } catch {
    throw new PurlinError("STORE_FAILED", `${url} does not answer in JSON`, {
      hint: "Check that this is the API's URL.",
    });
  }
}

function refusalIn({ status, body }: Reply): Refused {
  let answer: unknown;
  try {
    answer = parseJsonBytes(body);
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
