// Exchanges the OIDC token of a CI job for an access token (RFC 8693).
import { PurlinError } from "@purlin/model";
import type { ExchangedToken, TokenExchange } from "@purlin/protocol/purlin/v1/backend";
import { Api, type ApiListeners, type Connection } from "./api.js";

export async function exchangeToken(
  connection: Connection,
  { oidcToken, organization, team, user, seconds }: TokenExchange,
  listeners?: ApiListeners,
): Promise<ExchangedToken> {
  const [kind, scope] = team ? ["team", `team:${team}`] : user ? ["personal", `user:${user}`] : ["organization", ""];
  const form = new URLSearchParams({
    grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
    audience: `urn:pulumi:org:${organization}`,
    subject_token: oidcToken,
    subject_token_type: "urn:ietf:params:oauth:token-type:id_token",
    requested_token_type: `urn:pulumi:token-type:access_token:${kind}`,
    scope,
    expiration: String(seconds),
  });
  const api = new Api(connection, listeners);
  try {
    const answer = await api.call<{ access_token?: unknown; expires_in?: unknown }>("POST", "/api/oauth/token", {
      body: Buffer.from(form.toString()),
      contentType: "application/x-www-form-urlencoded",
      isRepeatable: true,
      onRefusal: ({ status, message = "the OIDC token is refused" }) =>
        status === 401
          ? new PurlinError("LOGIN_REQUIRED", `${connection.url} answers: ${message}`, {
              hint: `An administrator sees what ${organization} trusts with \`purlin admin issuer ls\` and \`purlin admin issuer rule ls\`.`,
            })
          : undefined,
    });
    const { access_token: accessToken, expires_in: granted } = answer;
    if (typeof accessToken !== "string" || !/^[!-~]+$/.test(accessToken))
      throw new PurlinError("STORE_FAILED", `${connection.url} has given no access token for the OIDC token`);
    return { accessToken, seconds: typeof granted === "number" ? granted : seconds };
  } finally {
    await api.close();
  }
}
