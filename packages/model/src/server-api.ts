// What the server's routes for users, teams, tokens, roles, issuers and the audit log answer. The server and its client both use these.
import type { JsonObject } from "./json.js";

/** `outputs` reads only a stack's outputs, and `view` its state and history without secrets. `read` includes both. */
export type Role = "outputs" | "view" | "read" | "write" | "admin";

export interface UserSummary {
  readonly name: string;
  readonly admin: boolean;
}

export interface RoleAssignment {
  readonly user: string;
  readonly role: Role;
}

export interface TeamAssignment {
  readonly team: string;
  readonly role: Role;
}

export interface TeamSummary {
  readonly name: string;
  /** The groups of the identity provider whose users are members. */
  readonly groups: string[];
  /** Those who were added by hand. */
  readonly members: string[];
  readonly groupMembers: string[];
}

/** An issuer of OIDC tokens that an organization trusts. Times are RFC 3339. */
export interface IssuerSummary {
  readonly id: string;
  readonly name: string;
  readonly url: string;
  /** The same as `url`. */
  readonly issuer: string;
  /** The longest life of a token that is given for one of the issuer's, in seconds. */
  readonly maxExpiration: number;
  readonly created: string;
  readonly modified: string;
  readonly lastUsed?: string;
}

/** What an issuer's tokens get, or are denied, if their claims match all the rules. */
export interface IssuerPolicy {
  readonly decision: "allow" | "deny";
  readonly tokenType: "organization" | "team" | "personal";
  readonly teamName?: string | undefined;
  readonly userLogin?: string | undefined;
  /** The role of an organization token. The default is `write`. */
  readonly roleID?: Role | undefined;
  /** With `admin`, an organization token may ask for that scope. */
  readonly authorizedPermissions: readonly string[];
  /** A pattern, or several of which one has to match, by the path of a claim. */
  readonly rules: Readonly<Record<string, string | readonly string[]>>;
}

export interface IssuerPolicies {
  readonly id: string;
  readonly version: number;
  readonly policies: IssuerPolicy[];
}

export interface NewToken {
  readonly id: string;
  /** The server keeps only its hash. */
  readonly token: string;
}

/** Times are RFC 3339. */
export interface TokenSummary {
  readonly id: string;
  readonly description: string;
  readonly created: string;
  readonly expires: string | null;
}

export interface AuditEntry {
  /** RFC 3339. */
  readonly time: string;
  readonly actor: string;
  readonly address: string;
  readonly action: string;
  readonly organization: string | null;
  readonly details: JsonObject;
}

/** The answer to a GET, by the last segment of its path. */
export interface AdminListings {
  readonly users: { readonly users: UserSummary[] };
  readonly tokens: { readonly tokens: TokenSummary[] };
  readonly roles: { readonly roles: RoleAssignment[]; readonly teams?: TeamAssignment[] };
  /** Newest first. */
  readonly audit: { readonly entries: AuditEntry[]; readonly continuationToken?: string | undefined };
}
