// Runs a credential helper: a program that gets one request as JSON on stdin, and answers in JSON on stdout.
import { execFile } from "node:child_process";
import { isJsonObject, isList, type Json, type JsonObject, mapValues, PurlinError } from "@purlin/model";

export interface CredentialHelper {
  /** Absolute. */
  readonly path: string;
  readonly args: readonly string[];
}

export interface HelperRequest {
  readonly reason: "initial" | "expired" | "rejected";
  /** Without it, the helper may choose the backend. */
  readonly selectedBackendUrl?: string | undefined;
}

/** A helper that has nothing to give leaves every field empty. */
export interface HelperAnswer {
  readonly backendUrl: string;
  readonly accessToken: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly env: Readonly<Record<string, string>>;
  /** Of the token and the headers, in milliseconds since 1970. 0 is never. */
  readonly expiresAt: number;
}

export interface HelperContext {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Gets what the helper writes to stderr, such as where to sign in. */
  readonly notify?: ((text: string) => void) | undefined;
}

const LIMITS = { timeout: 60_000, maxBuffer: 1024 ** 2, killSignal: "SIGKILL" } as const;
const OUR_HEADERS =
  /^(authorization|(proxy-)?connection|content-length|host|keep-alive|te|trailer|transfer-encoding|upgrade)$/i;
const OUR_VARIABLES = /^PULUMI_(ACCESS_TOKEN|BACKEND_URL|API|CREDENTIAL_HELPER)$/i;

const isText = (value: Json, pattern: RegExp): boolean => typeof value === "string" && pattern.test(value);
const isMapOf = (value: Json, test: (key: string, item: Json) => boolean): boolean =>
  isJsonObject(value) && Object.entries(value).every(([key, item]) => test(key, item));

/** For each field, what it has to be. */
const FIELDS = new Map<string, readonly [string, (value: Json, request: HelperRequest) => boolean]>([
  ["version", ["1", (value) => value === 1]],
  [
    "backendUrl",
    [
      "a URL, and only where no backend is selected",
      (value, request) => isText(value, /./) && !request.selectedBackendUrl,
    ],
  ],
  ["accessToken", ["a text without spaces", (value) => isText(value, /^[!-~]*$/)]],
  [
    "headers",
    [
      "a map of lists of texts, without `Authorization` or a header of the connection",
      (value) =>
        isMapOf(value, (name, items) => {
          const isName = /^[\w!#$%&'*+.^`|~-]+$/.test(name) && !OUR_HEADERS.test(name);
          return isName && isList(items) && items.every((item) => isText(item, /^[\t -~]*$/));
        }),
    ],
  ],
  [
    "env",
    [
      "a map of texts that chooses no backend or token, and only in the first answer",
      (value, { reason }) =>
        reason === "initial" &&
        isMapOf(value, (name, text) => /^[^=\0]+$/.test(name) && !OUR_VARIABLES.test(name) && isText(text, /^[^\0]*$/)),
    ],
  ],
  ["expiresAt", ["a time in RFC 3339", (value) => typeof value === "string" && Date.parse(value) > 0]],
]);

/** No error quotes the answer, which has credentials in it. */
export async function askCredentialHelper(
  helper: CredentialHelper,
  request: HelperRequest,
  context: HelperContext,
): Promise<HelperAnswer> {
  const answer = parse(await run(helper, request, context));
  if (!answer) throw helperError(helper.path, "does not answer with one JSON object");
  for (const [field, value] of Object.entries(answer)) {
    const [wanted, test] = FIELDS.get(field) ?? [];
    if (!test) throw helperError(helper.path, `gives a field that is not one of ${[...FIELDS.keys()].join(", ")}`);
    if (!test(value, request)) throw helperError(helper.path, `has to give \`${field}\` as ${wanted}`);
  }
  if (Object.keys(answer).length > 0 && !answer.version) throw helperError(helper.path, "has to give `version` as 1");
  const given = answer as Partial<Record<"backendUrl" | "accessToken" | "expiresAt", string>> & {
    headers?: Record<string, string[]>;
    env?: Record<string, string>;
  };
  return {
    backendUrl: given.backendUrl ?? "",
    accessToken: given.accessToken ?? "",
    headers: mapValues(given.headers ?? {}, (values) => values.join(", ")),
    env: given.env ?? {},
    expiresAt: given.expiresAt ? Date.parse(given.expiresAt) : 0,
  };
}

export function hasServerCredentials({ accessToken, headers }: HelperAnswer): boolean {
  return accessToken !== "" || Object.keys(headers).length > 0;
}

export function helperError(path: string, problem: string): PurlinError {
  return new PurlinError("CREDENTIAL_HELPER_FAILED", `the credential helper ${path} ${problem}`);
}

function run(
  { path, args }: CredentialHelper,
  request: HelperRequest,
  { env, notify }: HelperContext,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(path, args, { ...LIMITS, env }, (error, stdout) => {
      if (!error) return resolve(stdout);
      const problem = error.killed ? `took over ${LIMITS.timeout / 1000} s` : `failed (${error.code ?? error.signal})`;
      reject(helperError(path, problem));
    });
    child.stderr?.on("data", (text: string) => notify?.(text.trimEnd()));
    // A helper need not read its request.
    child.stdin?.on("error", () => undefined).end(`${JSON.stringify({ version: 1, ...request })}\n`);
  });
}

function parse(text: string): JsonObject | undefined {
  try {
    const parsed = JSON.parse(text) as Json;
    return isJsonObject(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
