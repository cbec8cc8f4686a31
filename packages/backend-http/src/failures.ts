import { type ErrorCode, PurlinError } from "@purlin/model";
import type { StackName } from "@purlin/protocol/purlin/v1/component";

export interface Refused {
  readonly status: number;
  /** Undefined when it was not the API that answered. */
  readonly message: string | undefined;
  /** Our own server gives the code of the error. */
  readonly reason: string | undefined;
}

export function explain({ status, message, reason }: Refused, url: string, wasLeased: boolean): PurlinError {
  const text = `${url} answers: [${status}] ${message ?? "with no message"}`;
  if (wasLeased && (status === 401 || status === 403))
    return new PurlinError("LEASE_LOST", `this update no longer holds the stack: ${text}`);
  if (status === 413)
    return new PurlinError("STATE_TOO_LARGE", text, {
      hint: "A proxy in front of Purlin's server has to pass bodies of the size in PURLIN_MAX_REQUEST_MIB, which is 32 by default.",
    });
  if (reason) return new PurlinError(reason as ErrorCode, text);
  if (status === 401)
    return new PurlinError("LOGIN_REQUIRED", text, {
      hint: `Run \`purlin login ${url}\`, or check PULUMI_ACCESS_TOKEN.`,
    });
  if (status === 403) return new PurlinError("STORE_DENIED", text, { hint: "Ask an administrator for that role." });
  return new PurlinError(status >= 400 && status < 500 && message ? "REQUEST_REFUSED" : "STORE_FAILED", text);
}

/** Turns the API's own 404 into STACK_NOT_FOUND. A proxy's 404 does not mean that the stack is absent. */
export function ifStackMissing(name: StackName, url: string): (refused: Refused) => PurlinError | undefined {
  return ({ status, message, reason = "STACK_NOT_FOUND" }) =>
    status === 404 && message !== undefined && reason === "STACK_NOT_FOUND"
      ? new PurlinError("STACK_NOT_FOUND", `no stack named '${name.stack}' found in ${url}`, {
          hint: `It was looked for as ${name.organization}/${name.project}/${name.stack}. \`purlin stack ls --all\` lists those that you may see.`,
        })
      : undefined;
}

export function ifStackExists(name: StackName, url: string): (refused: Refused) => PurlinError | undefined {
  return ({ status, message = "" }) =>
    status === 409 && message.includes("already exists")
      ? new PurlinError(
          "STACK_EXISTS",
          `stack '${name.organization}/${name.project}/${name.stack}' already exists in ${url}`,
        )
      : undefined;
}
