import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import pRetry from "p-retry";
import { type Dispatcher, EnvHttpProxyAgent, interceptors, request } from "undici";
import { withoutCredentials } from "../pinning.js";

export interface Link {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
}

export interface HttpContext {
  readonly env: Environment;
  readonly signal?: AbortSignal | undefined;
}

/** The largest providers are about a tenth of this. */
export const MAX_DOWNLOAD_BYTES: number = 2 * 1024 ** 3;
const MAX_JSON_BYTES = 16 * 1024 ** 2;
const RETRIES = 4;
const FIRST_DELAY_MS = 200;
const MAX_RETRY_AFTER_MS = 30_000;
const IDLE_TIMEOUT_MS = 60_000;
/** The codes of errors that another attempt would meet again. */
const PERMANENT = /^(ENOTFOUND|ENOSPC|EACCES|EROFS|ERR_INVALID_URL|ERR_TLS|UND_ERR_INVALID_ARG|UNABLE_TO|.*CERT)/;

type Consumer<T> = (response: Dispatcher.ResponseData) => Promise<T>;

class StatusError extends Error {
  constructor(
    readonly status: number,
    readonly retryAfterMs: number,
  ) {
    super(`HTTP ${status}`);
  }
}

export function getJson(link: Link, context: HttpContext): Promise<unknown> {
  return get(link, context, async ({ body }) => {
    const chunks: Buffer[] = [];
    for await (const chunk of limited(body, MAX_JSON_BYTES, link)) chunks.push(chunk);
    try {
      return JSON.parse(Buffer.concat(chunks).toString()) as unknown;
    } catch {
      throw failed(link, "the answer is not JSON");
    }
  });
}

/** Downloads to `path`, and returns the file's SHA-256. `total` is 0 when the server does not say. */
export function getFile(
  link: Link,
  path: string,
  context: HttpContext,
  onBytes: (received: number, total: number) => void,
): Promise<string> {
  return get(link, context, async ({ body, headers }) => {
    const total = Number(headers["content-length"] ?? 0);
    if (total > MAX_DOWNLOAD_BYTES) throw tooLarge(link, MAX_DOWNLOAD_BYTES);
    const hash = createHash("sha256");
    let received = 0;
    async function* counted(): AsyncIterable<Buffer> {
      for await (const chunk of limited(body, MAX_DOWNLOAD_BYTES, link)) {
        hash.update(chunk);
        onBytes((received += chunk.length), total);
        yield chunk;
      }
    }
    await pipeline(counted(), createWriteStream(path));
    return hash.digest("hex");
  });
}

async function get<T>(link: Link, context: HttpContext, consume: Consumer<T>): Promise<T> {
  const { signal } = context;
  try {
    return await pRetry(() => getOnce(link, context, consume), {
      retries: RETRIES,
      minTimeout: FIRST_DELAY_MS,
      signal,
      shouldRetry: ({ error }) => isTransient(error) && sleep(retryAfterMs(error), true, { signal }),
    });
  } catch (error) {
    if (signal?.aborted) throw new PurlinError("CANCELLED", "the download was cancelled");
    throw isPurlinError(error) ? error : failed(link, messageOf(error) || (errnoOf(error) ?? ""));
  }
}

async function getOnce<T>(link: Link, { env, signal }: HttpContext, consume: Consumer<T>): Promise<T> {
  const url = new URL(link.url);
  const agent = agentFor(env);
  try {
    const response = await request(url, {
      // It drops the Authorization header when a redirect leaves the host.
      dispatcher: agent.compose(interceptors.redirect({ maxRedirections: 10 })),
      headers: { "user-agent": "purlin", ...basicAuthorization(url), ...link.headers },
      signal,
      headersTimeout: IDLE_TIMEOUT_MS,
      bodyTimeout: IDLE_TIMEOUT_MS,
    });
    response.body.on("error", () => undefined);
    if (response.statusCode === 200) return await consume(response);
    throw new StatusError(response.statusCode, Number(response.headers["retry-after"]) * 1000 || 0);
  } finally {
    await agent.destroy();
  }
}

/** Every setting is passed, even when empty, because undici would otherwise read it from `process.env`. */
function agentFor(env: Environment): Dispatcher {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const proxy = (name: string): string => setting(name).replace(/^(?=[^/]+\/?$)/, "http://");
  return new EnvHttpProxyAgent({
    httpProxy: proxy("HTTP_PROXY"),
    httpsProxy: proxy("HTTPS_PROXY"),
    noProxy: setting("NO_PROXY"),
  });
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  const credentials = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { authorization: `Basic ${credentials.toString("base64")}` } : {};
}

function retryAfterMs(error: unknown): number {
  return error instanceof StatusError ? Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS) : 0;
}

function isTransient(error: unknown): boolean {
  if (isPurlinError(error)) return false;
  if (error instanceof StatusError) return error.status >= 500 || error.status === 429 || error.status === 408;
  return !PERMANENT.test(errnoOf(error) ?? "");
}

async function* limited(body: AsyncIterable<Buffer>, maxBytes: number, link: Link): AsyncIterable<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    if ((bytes += chunk.length) > maxBytes) throw tooLarge(link, maxBytes);
    yield chunk;
  }
}

function tooLarge({ url }: Link, maxBytes: number): PurlinError {
  return new PurlinError(
    "PLUGIN_ARCHIVE_INVALID",
    `${withoutCredentials(url)} is larger than ${maxBytes / 2 ** 20} MiB`,
  );
}

function failed({ url }: Link, cause: string): PurlinError {
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${withoutCredentials(url)}: ${cause}`);
}
