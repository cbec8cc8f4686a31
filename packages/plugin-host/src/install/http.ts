import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { describeNetworkFailure } from "@purlin/http";
import { createDispatcher, type Dispatcher, interceptors, request } from "@purlin/http/dispatcher";
import { errnoOf, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import pRetry from "p-retry";
import { withoutCredentials } from "../pinning.js";
import { type Headers, isRefusal, reasonIn, Refusal, retryAfterSeconds } from "./refusal.js";

export interface Link {
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** Fields to post. Without them, the request is a GET. */
  readonly form?: Readonly<Record<string, string>>;
}

export interface Answer {
  readonly body: Buffer;
  readonly headers: Headers;
}

export interface HttpContext {
  readonly env: Environment;
  readonly signal?: AbortSignal | undefined;
}

/** The largest providers are about a tenth of this. */
export const MAX_DOWNLOAD_BYTES: number = 2 * 1024 ** 3;
const MAX_ANSWER_BYTES = 16 * 1024 ** 2;
const MAX_ERROR_BYTES = 64 * 1024;
const RETRIES = 4;
const FIRST_DELAY_MS = 200;
const MAX_RETRY_AFTER_SECONDS = 30;
const IDLE_TIMEOUT_MS = 60_000;
/** Failures of the disk, which are not the server's. */
const LOCAL = /^(ENOSPC|EDQUOT|EACCES|EROFS)$/;
const INVALID = /^(ERR_INVALID_URL|UND_ERR_INVALID_ARG)$/;

type Consumer<T> = (response: Dispatcher.ResponseData) => Promise<T>;

export function getBytes(link: Link, context: HttpContext): Promise<Answer> {
  return get(link, context, async ({ body, headers }) => ({
    headers,
    body: await buffer(limited(body, MAX_ANSWER_BYTES, link)),
  }));
}

export async function getJson(link: Link, context: HttpContext): Promise<unknown> {
  return jsonOf(link, await getBytes(link, context));
}

export function jsonOf(link: Link, { body }: Answer): unknown {
  const text = new TextDecoder().decode(body);
  try {
    return JSON.parse(text) as unknown;
  } catch {
    throw /^\s*</.test(text)
      ? failed(
          link,
          "the answer is a web page, not JSON",
          "Check the address. A proxy or a sign-in page may be answering in the server's place.",
        )
      : failed(link, "the answer is not JSON", "Check the address. If it is right, tell whoever runs the server.");
  }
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
      shouldRetry: ({ error, retriesLeft }) =>
        retriesLeft > 0 &&
        isTransient(error, context) &&
        sleep(isRefusal(error) ? retryAfterSeconds(error.headers) * 1000 : 0, true, { signal }),
    });
  } catch (error) {
    if (signal?.aborted) throw new PurlinError("CANCELLED", "the download was cancelled");
    if (isPurlinError(error) || LOCAL.test(errnoOf(error) ?? "")) throw error;
    const failure = describeNetworkFailure(error, context, link.url);
    throw failed(link, failure?.reason ?? (messageOf(error) || (errnoOf(error) ?? "")), failure?.hint);
  }
}

async function getOnce<T>(link: Link, { env, signal }: HttpContext, consume: Consumer<T>): Promise<T> {
  const url = new URL(link.url);
  const { form } = link;
  const headers: Record<string, string> = { "user-agent": "purlin", ...basicAuthorization(url), ...link.headers };
  const dispatcher = createDispatcher({ env }, { headersTimeout: IDLE_TIMEOUT_MS, bodyTimeout: IDLE_TIMEOUT_MS });
  try {
    const response = await request(url, {
      // It drops the Authorization header when a redirect leaves the host. A form would be sent on, with its secrets.
      dispatcher: form ? dispatcher : dispatcher.compose(interceptors.redirect({ maxRedirections: 10 })),
      headers: { ...headers, ...(form && { "content-type": "application/x-www-form-urlencoded" }) },
      ...(form && { method: "POST", body: new URLSearchParams(form).toString() }),
      signal,
    });
    response.body.on("error", () => undefined);
    if (response.statusCode === 200 || response.statusCode === 204) return await consume(response);
    const body = await buffer(limited(response.body, MAX_ERROR_BYTES, link)).then(String, () => "");
    const secrets = [headers.authorization?.split(" ").at(-1), url.password, url.search.slice(1), form?.refresh_token];
    const reason = reasonIn(
      body,
      secrets.filter((secret) => secret !== undefined),
    );
    throw new Refusal(link.url, response.statusCode, response.headers, reason);
  } finally {
    await dispatcher.destroy();
  }
}

function basicAuthorization({ username, password }: URL): Record<string, string> {
  const credentials = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { authorization: `Basic ${credentials.toString("base64")}` } : {};
}

function isTransient(error: unknown, context: HttpContext): boolean {
  if (isRefusal(error)) {
    const mayPass = error.status >= 500 || error.status === 429 || error.status === 408;
    return mayPass && retryAfterSeconds(error.headers) <= MAX_RETRY_AFTER_SECONDS;
  }
  const code = errnoOf(error) ?? "";
  if (isPurlinError(error) || LOCAL.test(code) || INVALID.test(code)) return false;
  return !describeNetworkFailure(error, context)?.isPermanent;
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

function failed({ url }: Link, cause: string, hint: string | undefined): PurlinError {
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${withoutCredentials(url)}: ${cause}`, { hint });
}
