// Calls to one server, with retries where they are safe.
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { constants, gunzip, gzip } from "node:zlib";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, request } from "@purlin/http/dispatcher";
import { errnoOf, isJsonObject, messageOf, parseJsonBytes, PurlinError, toJsonBytes } from "@purlin/model";
import { positiveNumber } from "@purlin/plugin-kit";
import type { HelperLogin } from "@purlin/protocol/purlin/v1/backend";
import pRetry from "p-retry";
import { explain, type Refused } from "./failures.js";
import { HelperCredentials } from "./helper-login.js";

/** All that is needed to call a server. It is plain data, so it can be passed to another thread. */
export interface Connection {
  /** With no slash at its end. */
  readonly url: string;
  readonly token: string;
  /** The folder of the stored login that `token` is from, if that can be renewed. */
  readonly renewableLogin?: string | undefined;
  readonly helperLogin?: HelperLogin | undefined;
  /** Accepts any certificate. */
  readonly insecure: boolean;
  readonly env: Readonly<Record<string, string>>;
}

export interface CallOptions {
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** A value, or the bytes of its JSON. */
  readonly body?: unknown;
  /** Of a body that is given as bytes and is not JSON. */
  readonly contentType?: string;
  /** Is sent instead of the user's token. */
  readonly lease?: string;
  /** Twice has the same effect as once. Any other call is tried again only if it cannot have arrived. */
  readonly isRepeatable?: boolean;
  /** For how long to keep trying. */
  readonly retryForMs?: number;
  /** An update depends on the call. It is tried again after any failure that is not the API's own refusal. */
  readonly isVital?: boolean;
  readonly headers?: Readonly<Record<string, string>>;
  /** The call gives the `Reply` itself, for a success and for these statuses. */
  readonly rawStatuses?: readonly number[];
  /** Gives a more specific error for a refusal, or nothing for the default one. */
  readonly onRefusal?: (refused: Refused) => Error | undefined;
}

const DEFAULT_RETRY_MS = 15_000;
/** For how long a call waits when the server says to, with 429 and Retry-After. */
const THROTTLED_RETRY_MS = 120_000;
const DEFAULT_TIMEOUT_SECONDS = 120;
const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 3000;
/** After about three seconds. */
const NOTIFY_AT_ATTEMPT = 5;
const GZIP_ABOVE_BYTES = 16 * 1024;
const MAX_ANSWER_BYTES = 2 ** 31 - 1;
const NEVER_SENT = /^(ECONNREFUSED|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT|ERR_PROXY_REFUSED)$/;
const LASTING = /^(ERR_|UND_ERR_(INVALID_ARG|RES_EXCEEDED))/;
const MAY_HAVE_ARRIVED = "The request may have taken effect. Look at the stack before you run the command again.";

export interface Reply {
  readonly status: number;
  readonly etag: string | undefined;
  readonly retryAfterMs: number;
  readonly body: Buffer;
}

/** An attempt that may succeed when it is repeated. */
class TransientFailure extends Error {
  constructor(
    readonly failure: Error,
    readonly retryAfterMs = 0,
    /** The server limits the rate of requests. */
    readonly isThrottled = false,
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
  readonly #warnings = new Set<string>();
  readonly #helper: HelperCredentials | undefined;
  #token: Promise<string>;

  constructor(
    readonly connection: Connection,
    listeners: ApiListeners = {},
  ) {
    const { url, token, helperLogin, env, insecure } = connection;
    const timeout = positiveNumber(env, "PURLIN_STORE_TIMEOUT", DEFAULT_TIMEOUT_SECONDS) * 1000;
    this.#listeners = listeners;
    this.#token = Promise.resolve(token);
    this.#helper = helperLogin && new HelperCredentials(url, token, helperLogin, { env, notify: listeners.notify });
    this.#agent = createDispatcher(
      { env, insecure },
      {
        headersTimeout: timeout,
        bodyTimeout: timeout,
        maxResponseSize: MAX_ANSWER_BYTES,
      },
    );
  }

  async call<T = unknown>(method: string, path: string, options: CallOptions = {}): Promise<T> {
    const { isVital, retryForMs = DEFAULT_RETRY_MS } = options;
    const send = await this.#prepare(method, path, options);
    const started = Date.now();
    const deadline = started + retryForMs;
    const shouldRetry = async ({ error, attemptNumber }: { error: Error; attemptNumber: number }): Promise<boolean> => {
      if (error instanceof TransientFailure && error.isThrottled && error.retryAfterMs > 0) {
        if (Date.now() + error.retryAfterMs > Math.max(deadline, started + THROTTLED_RETRY_MS)) return false;
        this.#warn("too many requests, so this command waits");
        return sleep(error.retryAfterMs, true);
      }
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
      const known = describeNetworkFailure(error, this.connection, url);
      const code = known?.code ?? errnoOf(error) ?? "";
      const isLasting = known?.isPermanent ?? LASTING.test(code);
      const isSafeToRepeat = isRepeatable || NEVER_SENT.test(code);
      const reason = known?.reason ?? (messageOf(error) || code);
      const hint = isSafeToRepeat || isLasting ? known?.hint : MAY_HAVE_ARRIVED;
      const failure = new PurlinError("STORE_FAILED", `${url} cannot be reached: ${reason}`, { hint });
      throw isSafeToRepeat && (isVital || !isLasting) ? new TransientFailure(failure) : failure;
    });
    const { status, body, retryAfterMs } = reply;
    this.#listeners.log?.(`${method} ${path}: ${status}`);
    if (options.rawStatuses && (status < 300 || options.rawStatuses.includes(status))) return reply;
    if (status < 300) return parseAnswer(body, url);
    const refused = refusalIn(reply);
    const failure = options.onRefusal?.(refused) ?? explain(refused, url, options.lease !== undefined);
    // A proxy that has no server behind it may answer 404.
    const isOutage = status >= 500 || status === 408 || (isVital && status === 404 && refused.message === undefined);
    throw status === 429 || (isRepeatable && isOutage)
      ? new TransientFailure(failure, retryAfterMs, status === 429)
      : failure;
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #prepare(
    method: string,
    path: string,
    { query = {}, body, lease, headers: own, contentType = "application/json" }: CallOptions,
  ): Promise<() => Promise<Reply>> {
    const target = new URL(this.connection.url + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) target.searchParams.set(name, String(value));
    const plain = body === undefined || Buffer.isBuffer(body) ? body : toJsonBytes(body);
    const isLarge = plain !== undefined && plain.length > GZIP_ABOVE_BYTES;
    const bytes = isLarge ? await compress(plain) : plain;
    const headers = {
      ...own,
      accept: "application/vnd.pulumi+9",
      "accept-encoding": "gzip",
      "user-agent": "purlin",
      ...(plain && { "content-type": contentType }),
      ...(isLarge && { "content-encoding": "gzip" }),
    };
    const send = async (authorization: string | undefined, extra = {}): Promise<Reply> => {
      const options = {
        method,
        headers: { ...extra, ...headers, authorization },
        body: bytes,
        dispatcher: this.#agent,
      };
      const response = await request(target, options);
      this.#warn(response.headers["x-pulumi-warning"]);
      const received = Buffer.from(await response.body.arrayBuffer());
      const isPacked = response.headers["content-encoding"] === "gzip" && received.length > 0;
      const content = isPacked ? await promisify(gunzip)(received, { maxOutputLength: MAX_ANSWER_BYTES }) : received;
      const retryAfterMs = Number(response.headers["retry-after"]) * 1000 || 0;
      const [etag] = [response.headers.etag].flat();
      return { status: response.statusCode, etag, retryAfterMs, body: content };
    };
    const leased = lease === undefined ? undefined : `update-token ${lease}`;
    const helper = this.#helper;
    if (!helper) return () => (leased ? send(leased) : this.#sendAsUser(send));
    return () =>
      helper.use(({ accessToken, headers: extra }) =>
        send(leased ?? (accessToken ? `token ${accessToken}` : undefined), extra),
      );
  }

  /** A refused request has had no effect, so it is sent again if the login can be renewed. */
  async #sendAsUser(send: (authorization: string | undefined) => Promise<Reply>): Promise<Reply> {
    const current = this.#token;
    const token = await current;
    const reply = await send(token ? `token ${token}` : undefined);
    const { url, renewableLogin: folder } = this.connection;
    if (reply.status !== 401 || !folder) return reply;
    // Calls that were refused together share one renewal, since a refresh token may work only once.
    if (this.#token === current) {
      const renewal = import("./renew-login.js").then(({ renewLogin }) =>
        renewLogin({ url, folder, refusedToken: token, dispatcher: this.#agent }),
      );
      this.#token = renewal.catch((error: unknown) => {
        this.#listeners.notify?.(`the login to ${url} cannot be renewed: ${messageOf(error)}`);
        return token;
      });
    }
    const renewed = await this.#token;
    return renewed === token ? reply : send(`token ${renewed}`);
  }

  #warn(header: string | readonly string[] = []): void {
    for (const warning of [header].flat()) {
      if (!this.#warnings.has(warning)) this.#listeners.notify?.(`${this.connection.url} says: ${warning}`);
      this.#warnings.add(warning);
    }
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
