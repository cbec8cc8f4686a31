// An answer with an error's status, as a cause and a next step.
import { isJsonObject, isList, isPurlinError, type Json, PurlinError } from "@purlin/model";
import { withoutCredentials } from "../pinning.js";

export type Headers = Readonly<Record<string, string | string[] | undefined>>;

const MAX_REASON_LENGTH = 200;

export class Refusal extends PurlinError {
  /** `reason` is the server's own. */
  constructor(
    readonly url: string,
    readonly status: number,
    readonly headers: Headers = {},
    reason = "",
  ) {
    const cause = [`HTTP ${status}`, isThrottled(status, headers) && "too many requests", reason].filter(Boolean);
    super("PLUGIN_DOWNLOAD_FAILED", `${withoutCredentials(url)}: ${cause.join(": ")}`, {
      hint: hintFor(status, headers),
    });
  }

  get isThrottled(): boolean {
    return isThrottled(this.status, this.headers);
  }

  /** The request has no credentials, or wrong ones. */
  get isDenied(): boolean {
    return (this.status === 401 || this.status === 403) && !this.isThrottled;
  }
}

export function isRefusal(error: unknown): error is Refusal {
  return isPurlinError(error) && "status" in error;
}

/** Returns how long the server asks to be left alone, or 0. */
export function retryAfterSeconds(headers: Headers): number {
  const after = String(headers["retry-after"] ?? "");
  const reset = headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset"]) * 1000 : NaN;
  const seconds = /^\d+$/.test(after) ? Number(after) : ((Date.parse(after) || reset) - Date.now()) / 1000;
  return Math.max(Math.ceil(seconds), 0) || 0;
}

/** Finds the message in an error's body: JSON as registries and forges send it, or a line of plain text. */
export function reasonIn(body: string, secrets: readonly string[]): string {
  let text: string;
  try {
    text = messagesIn(JSON.parse(body) as Json).join("; ");
  } catch {
    text = /^\s*[<{]/.test(body) ? "" : body;
  }
  for (const secret of secrets.filter(Boolean)) text = text.replaceAll(secret, "[secret]");
  return text
    .replace(/[\p{C}\s]+/gu, " ")
    .trim()
    .slice(0, MAX_REASON_LENGTH);
}

function messagesIn(body: Json): string[] {
  if (!isJsonObject(body)) return [];
  const entries = isList(body.errors) ? body.errors : [body];
  return entries
    .map((entry) => (isJsonObject(entry) ? (entry.message ?? entry.detail ?? entry.title ?? entry.error) : entry))
    .filter((message) => typeof message === "string");
}

function isThrottled(status: number, headers: Headers): boolean {
  return status === 429 || (status === 403 && headers["x-ratelimit-remaining"] === "0");
}

function hintFor(status: number, headers: Headers): string | undefined {
  const seconds = retryAfterSeconds(headers);
  const when = seconds === 0 ? "later" : seconds > 120 ? `in ${Math.ceil(seconds / 60)} minutes` : `in ${seconds} s`;
  if (isThrottled(status, headers)) return `Try again ${when}, or use a mirror.`;
  if (status >= 500 || status === 408) return `The server has a fault. Try again ${when}, or use a mirror.`;
  return status === 407 ? "Put the proxy's user name and password into its URL in HTTP_PROXY." : undefined;
}
