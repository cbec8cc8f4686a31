// What `login --oidc-token` asks a server for.
import { readFile } from "node:fs/promises";
import { isJsonObject, type JsonObject, messageOf, PurlinError } from "@purlin/model";
import type { TokenExchange } from "@purlin/protocol/purlin/v1/backend";
import type { OptionsOf } from "@purlin/spec";
import type { Workspace } from "./workspace.js";

const DEFAULT_SECONDS = 2 * 3600;

/** As in Pulumi, the token's own `aud` and `scope` stand in for the flags, which may not contradict them. */
export async function exchangeFor(workspace: Workspace, options: OptionsOf<"login">): Promise<TokenExchange> {
  if (workspace.options.env.PULUMI_ACCESS_TOKEN) {
    throw new PurlinError(
      "USAGE",
      "PULUMI_ACCESS_TOKEN is set, and later commands would use it instead of this login",
      {
        hint: "Unset it, or leave out --oidc-token.",
      },
    );
  }
  const oidcToken = await readToken(workspace, options.oidcToken ?? "");
  const { aud, scope } = claimsOf(oidcToken);
  const scopes = typeof scope === "string" ? scope.split(/\s+/) : scope;
  const organization = agree(
    "--oidc-org",
    options.oidcOrg,
    after("urn:pulumi:org:", typeof aud === "string" ? [aud] : []),
  );
  const team = agree("--oidc-team", options.oidcTeam, after("team:", scopes));
  const user = agree("--oidc-user", options.oidcUser, after("user:", scopes));
  if (!organization)
    throw new PurlinError("USAGE", "the OIDC token's audience names no organization, so give --oidc-org");
  if (team && user)
    throw new PurlinError("USAGE", `a login is for the team ${team} or for the user ${user}, and not for both`);
  return { oidcToken, organization, team, user, seconds: Math.ceil(options.oidcExpiration ?? DEFAULT_SECONDS) };
}

async function readToken(workspace: Workspace, source: string): Promise<string> {
  const path = /^file:\/\/(.*)/s.exec(source)?.[1];
  const text =
    path === undefined
      ? source
      : await readFile(workspace.resolve(path), "utf8").catch((error: unknown) => {
          throw new PurlinError("FILE_UNREADABLE", `the OIDC token cannot be read: ${messageOf(error)}`);
        });
  if (/^[\w-]+\.[\w-]+\.[\w-]*$/.test(text.trim())) return text.trim();
  throw new PurlinError("USAGE", "the OIDC token is not a JWT", {
    hint: "--oidc-token takes the token itself, or file://PATH.",
  });
}

/** The server verifies them. */
function claimsOf(jwt: string): JsonObject {
  try {
    const claims: unknown = JSON.parse(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString());
    return isJsonObject(claims) ? claims : {};
  } catch {
    return {};
  }
}

function after(prefix: string, values: unknown): string {
  const texts = (Array.isArray(values) ? (values as unknown[]) : []).filter((value) => typeof value === "string");
  return texts.findLast((text) => text.startsWith(prefix))?.slice(prefix.length) ?? "";
}

function agree(flag: string, given: string | undefined, claimed: string): string {
  if (!given || !claimed || given === claimed) return given || claimed;
  throw new PurlinError("USAGE", `${flag} is ${given}, but the OIDC token is for ${claimed}`);
}
