// The pages of sign-on, and of `purlin login` and `pulumi login` through a browser.
import { parseCookie, stringifySetCookie } from "cookie";
import { z } from "zod";
import { demandUnlimited, hashOf, issueToken } from "../access/tokens.js";
import { signInPage } from "./layout.js";
import { localPath, openSession, refuseOtherOrigins } from "./session.js";
import { Answer, type Call, forAnyone, forUsers, type Route, type UserCall } from "../http/route.js";
import { Refusal } from "../refusal.js";
import { parse } from "../shapes.js";
import { LOGIN_SECONDS, userFor } from "../sign-on/accounts.js";
import { confirmationPage, welcomePage } from "./login-pages.js";
import { CALLBACK, providerOf } from "../sign-on/provider.js";

const COOKIE = "purlin-sign-on";
const ATTEMPT_SECONDS = 15 * 60;

/** Pulumi's CLI chooses these names. It listens on that port of 127.0.0.1. */
const cliLogin = z.object({
  cliSessionPort: z
    .string()
    .regex(/^[1-9]\d{0,4}$/)
    .refine((port) => Number(port) < 2 ** 16),
  cliSessionNonce: z.string().regex(/^[\w-]{16,256}$/),
  cliSessionDescription: z.string().max(1000).default("A login through the browser"),
});

export const SIGN_ON_ROUTES: readonly Route[] = [
  forAnyone("GET", "/sign-on", begin),
  forAnyone("GET", CALLBACK, finish),
  // Any site can send a browser here, so only the form on this page makes a token.
  forUsers("GET", "/cli-login", ({ caller, query }) => {
    const { cliSessionPort: port, cliSessionDescription: description } = parse(cliLogin, query, "the query");
    return confirmationPage(caller.name, description, listenerAt(port));
  }),
  forUsers("POST", "/cli-login", handOverToken),
  forAnyone("GET", "/welcome/cli", welcomePage),
];

async function begin(call: Call): Promise<Answer> {
  const { location, attempt } = await providerOf(call.instance).begin();
  const value = new URLSearchParams({ ...attempt, next: localPath(call.query.next) }).toString();
  const attributes = {
    path: CALLBACK,
    maxAge: ATTEMPT_SECONDS,
    httpOnly: true,
    sameSite: "lax",
    secure: call.isSecure,
  } as const;
  return new Answer("", { location, "set-cookie": stringifySetCookie({ name: COOKIE, value, ...attributes }) }, 303);
}

async function finish(call: Call): Promise<Answer> {
  const { instance, address, headers, query } = call;
  const provider = providerOf(call.instance);
  const { state, nonce, verifier, next } = Object.fromEntries(
    new URLSearchParams(parseCookie(headers.cookie ?? "")[COOKIE]),
  );
  if (!state || !nonce || !verifier)
    return signInPage(
      "/",
      `This sign-on took too long, or did not begin at ${instance.outbound.publicUrl}. Try again.`,
    );
  const answer = new URLSearchParams(query as Record<string, string>);
  try {
    const claims = await instance.limits.signIn(address, hashOf(answer.toString()), () =>
      provider.finish(answer, { state, nonce, verifier }),
    );
    const user = await instance.database.write((queries) => userFor(queries, provider, claims, address));
    return await openSession(call, { user, isSignOn: true }, localPath(next));
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return signInPage(localPath(next), error.message);
    throw error;
  }
}

async function handOverToken(call: UserCall): Promise<Answer> {
  const { instance, caller, query } = call;
  refuseOtherOrigins(call);
  demandUnlimited(caller);
  const {
    cliSessionPort: port,
    cliSessionNonce: nonce,
    cliSessionDescription: description,
  } = parse(cliLogin, query, "the query");
  const request = { user: caller.name, description, expiresInSeconds: LOGIN_SECONDS };
  const { token: accessToken } = await instance.database.write((queries) => issueToken(queries, caller, request));
  return new Answer(
    "",
    { location: `${listenerAt(port)}/?${new URLSearchParams({ accessToken, nonce }).toString()}` },
    303,
  );
}

function listenerAt(port: string): string {
  return `http://127.0.0.1:${port}`;
}
