// Exchanges a stored login's refresh token for a new access token (RFC 6749, section 6).
import { type Dispatcher, request } from "@purlin/http/dispatcher";
import { isJsonObject } from "@purlin/model";
import { HomeFolder } from "@purlin/workspace";

export interface Renewal {
  readonly url: string;
  /** Has `credentials.json`. */
  readonly folder: string;
  readonly refusedToken: string;
  readonly dispatcher: Dispatcher;
}

/** Returns the new access token, once it is stored. */
export async function renewLogin({ url, folder, refusedToken, dispatcher }: Renewal): Promise<string> {
  const home = new HomeFolder(folder);
  const { accessToken: stored, refreshToken } = await home.account(url);
  // Another command may have renewed it meanwhile.
  if (stored && stored !== refusedToken) return stored;
  if (!refreshToken) throw new Error("it has no refresh token");
  const { statusCode, body } = await request(`${url}/api/oauth/token`, {
    method: "POST",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: new URLSearchParams({ grant_type: "refresh_token", refresh_token: refreshToken }).toString(),
    dispatcher,
  });
  const answer = await body.json().catch(() => undefined);
  const {
    access_token: accessToken,
    refresh_token: next,
    expires_in: seconds,
    error,
  } = isJsonObject(answer) ? answer : {};
  if (statusCode !== 200 || typeof accessToken !== "string" || accessToken === "") {
    // Only the standard code is shown, because a description may quote the token.
    const code = typeof error === "string" && /^[a-z_]{1,40}$/.test(error) ? error : "and gave no token";
    throw new Error(`the server answered ${statusCode} ${code}`);
  }
  await home.renewLogin(url, {
    accessToken,
    refreshToken: typeof next === "string" && next !== "" ? next : refreshToken,
    expiresAt: typeof seconds === "number" && seconds > 0 ? new Date(Date.now() + seconds * 1000) : undefined,
  });
  return accessToken;
}
