// The cookie holds a token of its own, which is short-lived and ends with the token that opened it.
import type { IncomingHttpHeaders } from "node:http";
import { parseCookie, stringifySetCookie } from "cookie";
import { demandUnlimited, hashOf, holderOf, issueToken, revokeToken } from "../access/tokens.js";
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
  const asked = form.get("next") ?? "";
  // Only a path on this server.
  const next = /^\/(?![/\\])[!-~]*$/.test(asked) ? asked : "/";
  const holder = await holderOf(instance.database, "hash", hashOf(form.get("token")?.trim() ?? ""));
  if (!holder) return signInPage(next, "That token is wrong, expired or revoked.");
  demandUnlimited(holder);
  const request = { user: holder.name, description: "", parent: holder.tokenId, expiresInSeconds: SESSION_SECONDS };
  const { token } = await instance.database.write((queries) =>
    issueToken(queries, { name: holder.name, address }, request),
  );
  return redirect(call, next, token, SESSION_SECONDS);
}

export async function signOut(call: UserCall): Promise<Answer> {
  refuseOtherOrigins(call);
  const { instance, caller } = call;
  await instance.database.write((queries) => revokeToken(queries, caller, caller.name, caller.tokenId));
  return redirect(call, "/", "", 0);
}

function refuseOtherOrigins({ headers }: Call): void {
  if ((headers["sec-fetch-site"] ?? "same-origin") !== "same-origin")
    throw new Refusal(403, "Forbidden: this form came from another site");
}

function redirect({ isSecure }: Call, location: string, token: string, seconds: number): Answer {
  const attributes = { path: "/", maxAge: seconds, httpOnly: true, sameSite: "lax", secure: isSecure } as const;
  const cookie = stringifySetCookie({ name: COOKIE, value: token, ...attributes });
  return new Answer("", { location, "set-cookie": cookie }, 303);
}
