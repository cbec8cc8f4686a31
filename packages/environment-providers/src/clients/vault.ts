import { Concealed, parseJson, type Plain, type PlainMap } from "@purlin/environments";
import { getOwn, isJsonObject } from "@purlin/model";
import {
  ambientVaultToken,
  readVaultSettings,
  type VaultAnswer,
  VaultClient,
  type VaultLogin,
} from "@purlin/secrets/vault";
import { failure, fetchEach, type Session } from "../session.js";

interface LoginInputs extends Omit<VaultLogin, "token"> {
  readonly jwt?: { readonly role: string; readonly mount?: string; readonly subjectAttributes?: readonly string[] };
  readonly token?: {
    readonly token: string;
    readonly displayName?: string;
    readonly maxTtl?: string;
    readonly metadata?: Readonly<Record<string, string>>;
    readonly policies?: readonly string[];
  };
}

interface ReadInputs {
  readonly login: VaultLogin;
  readonly read: Readonly<Record<string, { path: string; field?: string }>>;
}

export async function logIn(inputs: LoginInputs, session: Session): Promise<Plain> {
  const { address, namespace } = inputs;
  if (inputs.jwt && inputs.token) throw failure("it takes `jwt` or `token`, and not both");
  const answer = await askForToken(inputs, session);
  const token = answer ? answer.auth.client_token : ambientToken(address, session);
  if (typeof token !== "string") throw failure("Vault gave no token");
  return { address, namespace, token: new Concealed(token) };
}

/** Returns undefined if there is neither a parent token nor an OIDC token to log in with. */
async function askForToken(
  { jwt, token: parent, ...server }: LoginInputs,
  session: Session,
): Promise<VaultAnswer | undefined> {
  if (parent) {
    const { token, displayName = "pulumi", maxTtl = "2h", metadata, policies } = parent;
    const child = { display_name: displayName, ttl: maxTtl, explicit_max_ttl: maxTtl, meta: metadata, policies };
    return connect({ ...server, token }, session).call(["auth", "token", "create"], child);
  }
  if (!jwt) return undefined;
  const { role, mount = "jwt", subjectAttributes } = jwt;
  const identity = await session.identityToken({ cloud: "vault", audience: undefined, subjectAttributes });
  if (!identity) return undefined;
  return connect({ ...server, token: "" }, session).call(["auth", ...segmentsOf(mount), "login"], {
    role,
    jwt: identity,
  });
}

/** The user's own token goes only to the server that the user has named. */
function ambientToken(address: string, session: Session): string {
  session.allowAmbientCredentials("`token` or `jwt`");
  const { VAULT_ADDR: own = "" } = session.env;
  const token = ambientVaultToken(session.env);
  if (token && own.replace(/\/+$/, "") === address.replace(/\/+$/, "")) return token;
  throw failure(`there is no OIDC token, and no login to ${address}`, "Set VAULT_ADDR to it, and run `vault login`.");
}

/** A `field` of version 2 of the key-value engine is looked for inside its `data`. */
export function readSecrets({ login, read }: ReadInputs, session: Session): Promise<Plain> {
  const client = connect(login, session);
  return fetchEach(read, async ({ path, field }) => {
    const answer = await client.call(segmentsOf(path));
    const data = (parseJson(answer.text) as PlainMap | undefined)?.data as PlainMap | undefined;
    const isVersioned = isJsonObject(answer.data.data) && isJsonObject(answer.data.metadata);
    const inside = field === undefined || !isVersioned ? undefined : getOwn(data?.data as PlainMap, field);
    const value = field === undefined ? data : (inside ?? getOwn(data, field));
    if (value === undefined) throw failure(`${path} has no field "${field}"`);
    return new Concealed(value);
  });
}

function connect(login: VaultLogin, session: Session): VaultClient {
  const settings = readVaultSettings(session.env, login);
  if (settings.socketPath !== undefined) session.allowAmbientCredentials("an http or https address");
  const client = new VaultClient({ ...settings, network: session.network(settings.network) });
  session.onEnd(() => client.close());
  return client;
}

function segmentsOf(path: string): string[] {
  const segments = path.split("/").filter(Boolean);
  if (segments.some((segment) => /^\.\.?$/.test(segment))) throw failure("a path cannot have `.` or `..` in it");
  return segments;
}
