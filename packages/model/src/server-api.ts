// What the server's routes for users, tokens, roles and the audit log answer. The server and its client both use these.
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
  readonly roles: { readonly roles: RoleAssignment[] };
  /** Newest first. */
  readonly audit: { readonly entries: AuditEntry[]; readonly continuationToken?: string | undefined };
}
