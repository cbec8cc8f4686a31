import { readFile } from "node:fs/promises";
import { isJsonObject } from "@purlin/model";
import { failure, type Session, type TokenRequest } from "./session.js";

/** Returns the CI job's own OIDC token: the one that the job was given, or else one from GitHub Actions. */
export async function ciIdentityToken(
  { cloud, audience }: TokenRequest,
  session: Session,
): Promise<string | undefined> {
  const { env, signal } = session;
  const given = env[`PURLIN_OIDC_TOKEN_${cloud.toUpperCase()}`] || env.PURLIN_OIDC_TOKEN;
  if (given) return given.trim();
  if (env.PURLIN_OIDC_TOKEN_FILE) return (await readFile(env.PURLIN_OIDC_TOKEN_FILE, "utf8")).trim();
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = env;
  if (!address || !bearer) return undefined;

  const url = new URL(address);
  if (audience) url.searchParams.set("audience", audience);
  const { createDispatcher, request } = await import("@purlin/http/dispatcher");
  const dispatcher = createDispatcher(session.network());
  session.onEnd(() => dispatcher.destroy());
  const { statusCode, body } = await request(url, {
    headers: { authorization: `Bearer ${bearer}` },
    dispatcher,
    signal,
  });
  const answer = await body.json().catch(() => undefined);
  if (isJsonObject(answer) && typeof answer.value === "string") return answer.value;
  throw failure(
    `GitHub gave no OIDC token, and answered ${statusCode}`,
    "Give the job the permission `id-token: write`.",
  );
}
