// Every page is the same document, in which the application draws what the URL names.
import { isPage, type Reply, shell } from "@purlin/console";
import { Answer } from "../http/route.js";
import type { Refusal } from "../refusal.js";

export function toAnswer({ body, headers, status }: Reply): Answer {
  return new Answer(body, headers, status);
}

/** Answers a request that no route has. Undefined if it is not a browser's. */
export function pageAt(method: string, url: string): Answer | undefined {
  if (method !== "GET" || /^\/(api|\.well-known)([/?]|$)/.test(url)) return undefined;
  return toAnswer(shell(isPage(url) ? 200 : 404));
}

export function signInPage(next: string, problem?: string): Answer {
  return toAnswer(shell(401, { signIn: next, problem }));
}

/** Signing in leads back to the page that was asked for. */
export function failurePage({ status, message }: Refusal): Answer {
  return status === 401 ? signInPage("") : toAnswer(shell(status, { problem: message }));
}
