import { Concealed, type Plain } from "@purlin/environments";
import { failure, type Session } from "../session.js";

interface Inputs {
  readonly clientId: string;
  readonly tenantId: string;
  readonly subscriptionId?: string;
  readonly clientSecret?: string;
  readonly oidc?: boolean;
  readonly subjectAttributes?: readonly string[];
}

/** It calls nothing: Azure's clients sign in by themselves, with the secret or the token. */
export async function logIn(inputs: Inputs, session: Session): Promise<Plain> {
  const { clientId, tenantId, subscriptionId, clientSecret, oidc, subjectAttributes } = inputs;
  const ids = { clientId, tenantId, subscriptionId };
  if (oidc && clientSecret !== undefined) throw failure("it takes `clientSecret` or `oidc`, and not both");
  if (clientSecret !== undefined) return { ...ids, clientSecret: new Concealed(clientSecret) };
  const audience = "api://AzureADTokenExchange";
  const token = oidc ? await session.identityToken({ cloud: "azure", audience, subjectAttributes }) : undefined;
  if (token) return { ...ids, oidc: { token: new Concealed(token) } };
  session.allowAmbientCredentials("`clientSecret` or `oidc`");
  return ids;
}
