// The issuers of OIDC tokens that an organization on Purlin's server trusts, and the rules on their claims.
import { readFile } from "node:fs/promises";
import { type IssuerPolicies, type IssuerPolicy, type IssuerSummary, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { callServer, organizationOf } from "./server-call.js";
import type { Workspace } from "./workspace.js";

type Where = OptionsOf<"admin issuer rm">;
type Settings = OptionsOf<"admin issuer add">;

export async function addIssuer(
  workspace: Workspace,
  name: string,
  url: string,
  options: Settings = {},
): Promise<IssuerSummary> {
  const body = { name, url, ...(await settingsIn(workspace, options)) };
  return callServer(workspace, "POST", await issuersOf(workspace, options), { body });
}

export async function changeIssuer(workspace: Workspace, name: string, options: Settings = {}): Promise<IssuerSummary> {
  const path = [...(await issuersOf(workspace, options)), await idOf(workspace, name, options)];
  return callServer(workspace, "PATCH", path, { body: await settingsIn(workspace, options) });
}

export async function listIssuers(
  workspace: Workspace,
  where: OptionsOf<"admin issuer ls"> = {},
): Promise<IssuerSummary[]> {
  return (await callServer<{ oidcIssuers: IssuerSummary[] }>(workspace, "GET", await issuersOf(workspace, where)))
    .oidcIssuers;
}

export async function removeIssuer(workspace: Workspace, name: string, where: Where = {}): Promise<void> {
  await callServer(workspace, "DELETE", [...(await issuersOf(workspace, where)), await idOf(workspace, name, where)]);
}

export async function listIssuerRules(
  workspace: Workspace,
  issuer: string,
  where: OptionsOf<"admin issuer rule ls"> = {},
): Promise<IssuerPolicy[]> {
  return (await readPolicies(workspace, issuer, where)).policies;
}

export async function addIssuerRule(
  workspace: Workspace,
  issuer: string,
  options: OptionsOf<"admin issuer rule add"> = {},
): Promise<void> {
  const { claims = [], role, team, user, deny } = options;
  if (!deny && !role && team === undefined && user === undefined)
    throw new PurlinError("USAGE", "say what a matching token gets, with --role, --team or --user, or give --deny");
  const added: IssuerPolicy = {
    decision: deny ? "deny" : "allow",
    tokenType: team !== undefined ? "team" : user !== undefined ? "personal" : "organization",
    teamName: team,
    userLogin: user,
    roleID: role,
    authorizedPermissions: [],
    rules: rulesOf(claims),
  };
  await changePolicies(workspace, issuer, options, (policies) => [...policies, added]);
}

/** `number` counts from 1, in the order of `listIssuerRules`. */
export function removeIssuerRule(
  workspace: Workspace,
  issuer: string,
  number: number,
  where: Where = {},
): Promise<void> {
  return changePolicies(workspace, issuer, where, (policies) => {
    if (policies[number - 1]) return policies.filter((_, index) => index !== number - 1);
    throw new PurlinError("USAGE", `the issuer ${issuer} has no rule with that number`, {
      hint: `\`purlin admin issuer rule ls ${issuer}\` lists them.`,
    });
  });
}

/** Of several patterns for one claim, one has to match. */
function rulesOf(claims: readonly string[]): IssuerPolicy["rules"] {
  const rules = new Map<string, string | string[]>();
  for (const claim of claims) {
    const [, path, pattern = ""] = /^([^=]+)=(.*)$/s.exec(claim) ?? [];
    if (!path) throw new PurlinError("USAGE", `--claim takes NAME=PATTERN, which ${claim} is not`);
    const earlier = rules.get(path);
    rules.set(path, earlier === undefined ? pattern : [earlier, pattern].flat());
  }
  return Object.fromEntries(rules);
}

async function changePolicies(
  workspace: Workspace,
  issuer: string,
  where: Where,
  change: (policies: IssuerPolicy[]) => IssuerPolicy[],
): Promise<void> {
  const { id, version, policies } = await readPolicies(workspace, issuer, where);
  await callServer(workspace, "PATCH", [...(await policiesOf(workspace, where)), id], {
    body: { version, policies: change(policies) },
  });
}

async function readPolicies(workspace: Workspace, issuer: string, where: Where): Promise<IssuerPolicies> {
  return callServer(workspace, "GET", [
    ...(await policiesOf(workspace, where)),
    "oidcissuers",
    await idOf(workspace, issuer, where),
  ]);
}

async function idOf(workspace: Workspace, name: string, where: Where): Promise<string> {
  const found = (await listIssuers(workspace, where)).find((issuer) => issuer.name === name);
  if (found) return found.id;
  const organization = await organizationOf(workspace, where.org);
  throw new PurlinError("REQUEST_REFUSED", `the organization ${organization} has no issuer ${name}`, {
    hint: "`purlin admin issuer ls` lists them, and --org names another organization.",
  });
}

async function settingsIn(workspace: Workspace, { jwks: file, maxExpiration }: Settings): Promise<object> {
  if (file === undefined) return { maxExpiration };
  try {
    return { maxExpiration, jwks: JSON.parse((await readFile(workspace.resolve(file), "utf8")).trim()) as unknown };
  } catch {
    throw new PurlinError("FILE_UNREADABLE", `${file} cannot be read as JSON`, {
      hint: 'It has the public keys of the issuer, as {"keys": [...]}.',
    });
  }
}

async function issuersOf(workspace: Workspace, { org }: Where): Promise<string[]> {
  return ["orgs", await organizationOf(workspace, org), "oidc", "issuers"];
}

async function policiesOf(workspace: Workspace, { org }: Where): Promise<string[]> {
  return ["orgs", await organizationOf(workspace, org), "auth", "policies"];
}
