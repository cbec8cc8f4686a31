// The tables of teams, sign-on and trusted issuers. They follow the conventions of tables.ts.
import type { Role } from "@purlin/model";

export interface TeamRow {
  id: string;
  organization: string;
  name: string;
  /** Its role on the organization. */
  role: Role | null;
}

export interface IssuerRow {
  id: string;
  organization: string;
  name: string;
  /** The `iss` of its tokens. */
  url: string;
  /** JSON, like `policies`. Null if its keys are found by discovery. */
  jwks: string | null;
  max_seconds: number;
  policies: string;
  policy_version: number;
  created: number;
  modified: number;
  last_used: number | null;
}

export interface AccessTables {
  teams: TeamRow;
  /** Members who were added by hand. */
  team_members: { team_id: string; user_name: string };
  /** Whoever is in one of these groups of the identity provider is a member too. */
  team_groups: { team_id: string; group_name: string };
  team_grants: { stack_id: string; team_id: string; role: Role };
  team_environment_grants: { environment_id: string; team_id: string; role: Role };
  /** Which user an account of an identity provider is. */
  identities: { issuer: string; subject: string; user_name: string };
  /** As the identity provider named them at the user's latest sign-on. */
  user_groups: { user_name: string; group_name: string; expires: number };
  oidc_issuers: IssuerRow;
}

export const ACCESS_KEYS: { readonly [Name in keyof AccessTables]: readonly (keyof AccessTables[Name] & string)[] } = {
  teams: ["id"],
  team_members: ["team_id", "user_name"],
  team_groups: ["team_id", "group_name"],
  team_grants: ["stack_id", "team_id"],
  team_environment_grants: ["environment_id", "team_id"],
  identities: ["issuer", "subject"],
  user_groups: ["user_name", "group_name"],
  oidc_issuers: ["id"],
};
