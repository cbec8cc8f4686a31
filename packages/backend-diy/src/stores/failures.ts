// What a store's failure means: whether another attempt may help, and what the user can do about it.
import { describeNetworkFailure, type NetworkSettings } from "@purlin/http";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { statusOf } from "./url.js";

export class TimedOut extends Error {}

/** The request seemed to succeed, but the answer is not one that this kind of store gives. */
export class UnexpectedAnswer extends Error {
  constructor(what: string) {
    super(`it answered with ${what}`);
  }
}

interface Facts {
  readonly status: number;
  /** The code of the system, of PostgreSQL or of the service. */
  readonly code: string;
  readonly message: string;
}

const TRANSIENT_STATUSES = [408, 409, 429, 500, 502, 503, 504];
/** Network errors, and PostgreSQL's classes for a lost connection, a shutdown, a deadlock and too many clients. */
const TRANSIENT_CODES =
  /^(ECONN(RESET|REFUSED|ABORTED)|E(NET|HOST)UNREACH|ENOTFOUND|ETIMEDOUT|EPIPE|EAI_AGAIN|REQUEST_SEND_ERROR|RequestTimeout|08...|57P0.|40...|53300)$/;
const DENIED_CODES = /^(EACCES|EPERM|EROFS|42501|28P01|28000|CredentialsProviderError|CredentialUnavailableError)$/;
const MAX_REASON_LENGTH = 300;
const NOT_A_STORE =
  "Check that the URL and its endpoint name the store's API, and that no proxy or login page answers in its place.";

/** The first that fits gives the next step. */
const HINTS: readonly (readonly [fits: (facts: Facts) => boolean, hint: string])[] = [
  [({ code }) => code === "ENOSPC" || code === "EDQUOT", "Free some space, and run the command again."],
  [
    ({ code, message }) => code === "RequestTimeTooSkewed" || /date header too old|reasonable timeframe/i.test(message),
    "Set this machine's clock, which is too far from the store's.",
  ],
  [
    ({ message }) => /does not support SSL/.test(message),
    "Connections to PostgreSQL are encrypted by default. Turn on TLS in the server, or add sslmode=disable to the URL.",
  ],
  [
    ({ message }) => /no encryption$|SSL required/.test(message),
    "The server accepts no plain connection from this user and machine. Set sslmode=require, or check pg_hba.conf.",
  ],
  [({ code }) => code === "25006", "This is a read-only server or session. Connect to the primary."],
  [({ message }) => message === "Region is missing", "Add region=NAME to the URL, or set AWS_REGION."],
  [
    ({ code, message }) =>
      /^(NoSuchBucket|ContainerNotFound|3D000)$/.test(code) || /bucket does not exist|no such database/i.test(message),
    "Create it, or correct its name in the URL. Purlin creates no bucket, container or database.",
  ],
  [
    ({ status, code }) => status === 429 || /^(SlowDown|ServerBusy|53300)$/.test(code),
    "The store is limiting requests or connections. Run fewer commands at once or raise its limit, and run this one again.",
  ],
  [({ status }) => status >= 500, "The store, or a proxy before it, is failing. Run the command again later."],
];

export function isTransient(error: unknown): boolean {
  const { status, code, message } = factsOf(error);
  if (error instanceof TimedOut || TRANSIENT_STATUSES.includes(status)) return true;
  return TRANSIENT_CODES.test(code) || /socket hang up|Connection terminated/.test(message);
}

/** Whether the failed answer is HTML, which no store's API sends. */
export function isWebPage(error: unknown): boolean {
  type Headers = Record<string, unknown> & { get?: (name: string) => unknown };
  const { $response, response } = error as Partial<Record<string, { headers?: Headers }>>;
  const headers = ($response ?? response)?.headers;
  return String(headers?.get?.("content-type") ?? headers?.["content-type"]).startsWith("text/html");
}

/** `network` is set for a store that is reached over HTTP. */
export function storeFailure(what: string, cause: unknown, network: NetworkSettings | undefined): PurlinError {
  const facts = factsOf(cause);
  const { status, code } = facts;
  const failed = (reason: string, hint: string): PurlinError =>
    new PurlinError("STORE_FAILED", `${what}: ${reason}`, { cause, hint });
  const suffix = status ? ` (HTTP ${status})` : "";
  const isUnreadable = isWebPage(cause) || (network && isParseError(cause, facts));
  const reason = isUnreadable
    ? `it answered with ${isWebPage(cause) ? "a web page" : "something that cannot be parsed"}${suffix}`
    : (facts.message.slice(0, MAX_REASON_LENGTH) || code || String(cause)) + suffix;

  const hint = HINTS.find(([fits]) => fits(facts))?.[1];
  if (hint) return failed(reason, hint);
  if (status === 401 || status === 403 || DENIED_CODES.test(code)) {
    return new PurlinError("STORE_DENIED", `${what}: ${reason}`, {
      cause,
      hint: "Check the credentials. docs/state.md lists the permissions that each command needs.",
    });
  }
  if (isUnreadable || cause instanceof UnexpectedAnswer) return failed(reason, NOT_A_STORE);
  const authorities = { setting: "the file of sslrootcert", path: undefined };
  const unreachable = describeNetworkFailure(cause, network ?? { env: {}, authorities });
  if (unreachable && (network || /CERT|SIGNATURE/.test(unreachable.code)))
    return failed(unreachable.reason, unreachable.hint);
  return failed(reason, "Make sure that the store exists and can be reached, and run the command again.");
}

function isParseError(error: unknown, { code, status }: Facts): boolean {
  if (error instanceof SyntaxError || code === "PARSE_ERROR" || (code === "RestError" && status === 200)) return true;
  return /Deserialization error|Cannot parse response/.test(messageOf(error));
}

function factsOf(error: unknown): Facts {
  const { name = "", details } = (error ?? {}) as { name?: string; details?: { authenticationErrorDetail?: string } };
  const [line = ""] = messageOf(error).split("\n");
  return {
    status: statusOf(error) ?? 0,
    code: errnoOf(error) ?? name,
    message: /date header/i.test(details?.authenticationErrorDetail ?? "")
      ? (details?.authenticationErrorDetail ?? "")
      : line,
  };
}
