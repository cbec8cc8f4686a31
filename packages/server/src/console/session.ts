// The cookie holds a token of its own, which is short-lived and ends with the token that opened it.
import type { IncomingHttpHeaders } from "node:http";
import { parseCookie, stringifySetCookie } from "cookie";
import { authenticate, demandUnlimited, issueToken, revokeToken, type TokenRequest } from "../access/tokens.js";
import { Answer, type Call, type UserCall } from "../http/route.js";
import { Refusal } from "../refusal.js";
import { signInPage } from "./layout.js";

const COOKIE = "purlin-session";
const SESSION_SECONDS = 12 * 3600;

export function sessionIn({ cookie = "" }: IncomingHttpHeaders): string | undefined {
  return parseCookie(cookie)[COOKIE];
}

export async function signIn(call: Call, body: unknown): Promise<Answer> {
  refuseOtherOrigins(call);
  const { instance, address } = call;
  const form = body as URLSearchParams;
  const next = localPath(form.get("next"));
  const token = form.get("token")?.trim() ?? "";
  try {
    const holder = await instance.limits.signIn(address, token, () => authenticate(instance.database, token, address));
    demandUnlimited(holder);
    return await openSession(call, { user: holder.name, parent: holder.tokenId }, next);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401)
      return signInPage(next, "That token is wrong, expired or revoked.");
    throw error;
  }
}

/** Sets the cookie of a new session, and sends the browser to `next`. */
export async function openSession(
  call: Call,
  opener: Pick<TokenRequest, "user" | "parent" | "isSignOn">,
  next: string,
): Promise<Answer> {
  const request = { ...opener, description: "", expiresInSeconds: SESSION_SECONDS };
  const actor = { name: opener.user, address: call.address };
  const { token } = await call.instance.database.write((queries) => issueToken(queries, actor, request));
  return redirect(call, next, token, SESSION_SECONDS);
}

/** Returns `asked` if it is a path on this server, and else the first page. */
export function localPath(asked: string | null | undefined): string {
  return asked && /^\/(?![/\\])[!-~]{0,2000}$/.test(asked) ? asked : "/";
}

export async function signOut(call: UserCall): Promise<Answer> {
  refuseOtherOrigins(call);
  const { instance, caller } = call;
  await instance.database.write((queries) => revokeToken(queries, caller, caller.name, caller.tokenId));
  return redirect(call, "/", "", 0);
}

export function refuseOtherOrigins({ headers }: Call): void {
  if ((headers["sec-fetch-site"] ?? "same-origin") !== "same-origin")
    throw new Refusal(403, "Forbidden: this form came from another site");
}

function redirect({ isSecure }: Call, location: string, token: string, seconds: number): Answer {
  const attributes = { path: "/", maxAge: seconds, httpOnly: true, sameSite: "lax", secure: isSecure } as const;
  const cookie = stringifySetCookie({ name: COOKIE, value: token, ...attributes });
  return new Answer("", { location, "set-cookie": cookie }, 303);
}
