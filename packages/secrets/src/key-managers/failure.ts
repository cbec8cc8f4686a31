import { describeNetworkFailure } from "@purlin/http";
import { messageOf, PurlinError } from "@purlin/model";
import type { KeyManager, Refusal } from "./key-manager.js";

const MAX_REASON_CHARACTERS = 600;
export const CHECK_ENDPOINT = "Check that the endpoint is the key manager's, and that no proxy answers in its place.";

/** Gives the error for a key that cannot be used, with its cause and a next step. */
export function keyFailure(url: string, manager: KeyManager | undefined, error: unknown): PurlinError {
  const failure = manager && describeNetworkFailure(error, manager.network, manager.endpoint);
  if (!failure) return refused(url, manager?.explain(error) ?? { reason: messageOf(error) });
  return refused(url, { reason: `a request got no answer: ${failure.reason}`, hint: failure.hint });
}

/** The SDK's error is not kept as the cause, since it may hold the request with its token and the stack's key. */
export function refused(url: string, { reason, status, hint = nextStep(status) }: Refusal): PurlinError {
  const line = reason.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return new PurlinError(
    "KEY_MANAGER_FAILED",
    `the key ${url} cannot be used: ${line.slice(0, MAX_REASON_CHARACTERS)}`,
    { hint },
  );
}

function nextStep(status = 0): string {
  if (status >= 200 && status < 400) return CHECK_ENDPOINT;
  if (status === 401) return "Sign in again, or renew the credentials.";
  if (status === 403)
    return "Check that the credentials are valid, and that they may encrypt and decrypt with this key.";
  if (status === 404) return "Check the key's name, and the account and region that it is looked for in.";
  if (status === 407) return "Put the proxy's user name and password into its URL: http://USER:PASSWORD@HOST:PORT.";
  if (status === 429) return "The key manager limits requests. Wait, and run the command again.";
  if (status >= 500) return "The key manager has a fault. Wait, and run the command again.";
  return "Check that the key exists and is enabled, and that it is the one which the stack's key was made with.";
}
