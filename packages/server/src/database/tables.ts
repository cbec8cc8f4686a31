// Times are Unix milliseconds. Free text is kept inside JSON, because PostgreSQL's `text` cannot hold NUL.
import { ACCESS_KEYS, type AccessTables } from "./access-tables.js";
import { RUN_KEYS, type RunTables } from "./run-tables.js";
import { POLICY_KEYS, type PolicyTables } from "./policy-tables.js";
import { CONSOLE_KEYS, type ConsoleTables } from "./console-tables.js";
import { WEBHOOK_KEYS, type WebhookTables } from "./webhook-tables.js";

export const ROLES = ["outputs", "view", "read", "write", "admin"] as const;
export type Role = (typeof ROLES)[number];

export type UpdateStatus = "not started" | "running" | "succeeded" | "failed" | "cancelled" | "abandoned";

export interface UserRow {
  name: string;
  /** 1 for an administrator of the whole server. */
  is_admin: number;
  created: number;
}

export interface TokenRow {
  id: string;
  hash: string;
  user_name: string;
  /** JSON. */
  description: string;
  /** For a session of the console: the token that opened it. */
  parent: string | null;
  created: number;
  expires: number | null;
  /** JSON, for a token that has less than its user's rights. */
  limits: string | null;
}

export interface StackRow {
  id: string;
  organization: string;
  project: string;
  name: string;
  /** JSON, like `summary`. */
  tags: string;
  summary: string;
  /** That of the latest update. */
  version: number;
  /** The stack's key, wrapped by the master key that `master_key` names. */
  data_key: string;
  master_key: string;
  /** The state, before the journal of the active update. */
  snapshot: string;
  active_update: string | null;
}

export interface SnapshotRow {
  id: string;
  stack_id: string;
  /** The full name that the stack had then. */
  written_as: string;
  is_valid: number;
  /** An export, gzipped. */
  data: Uint8Array;
}

export interface UpdateRow {
  id: string;
  stack_id: string;
  kind: string;
  status: UpdateStatus;
  /** Null for one that history does not list. */
  version: number | null;
  author: string;
  token_id: string;
  /** JSON, like `changes`. */
  details: string;
  changes: string;
  started: number;
  ended: number | null;
  lease_hash: string | null;
  /** By the database's clock. */
  lease_expires: number;
  /** The snapshots before and after it. */
  base: string | null;
  result: string | null;
  resource_count: number;
  /** The number of batches in its journal, and the first that the stack's snapshot does not have. */
  batches: number;
  replay_from: number;
  /** The digests of its latest checkpoints, with spaces between them. */
  checkpoints: string;
}

export interface EnvironmentRow {
  id: string;
  organization: string;
  project: string;
  name: string;
  /** The number of the latest. */
  revision: number;
  /** The key of its secrets, wrapped like a stack's. */
  data_key: string;
  master_key: string;
}

export interface RevisionRow {
  environment_id: string;
  number: number;
  author: string;
  created: number;
  /** JSON, if the revision is retracted. Its `data` is then empty. */
  retracted: string | null;
  /** The document, with its secrets encrypted. */
  data: Uint8Array;
}

export interface TagRow {
  environment_id: string;
  /** A `version` tag names a revision, and a `label` describes the environment. */
  kind: "version" | "label";
  name: string;
  /** JSON: the revision's number, or the label's text. */
  value: string;
  editor: string;
  created: number;
  modified: number;
}

export interface AuditRow {
  /** Sorts by time. */
  id: string;
  time: number;
  actor: string;
  address: string;
  action: string;
  organization: string | null;
  /** JSON. */
  details: string;
}

export interface Tables extends ConsoleTables, PolicyTables, RunTables, WebhookTables, AccessTables {
  users: UserRow;
  organizations: { name: string; created: number };
  members: { organization: string; user_name: string; role: Role };
  tokens: TokenRow;
  stacks: StackRow;
  grants: { stack_id: string; user_name: string; role: Role };
  snapshots: SnapshotRow;
  updates: UpdateRow;
  /** `data` is gzipped, with one entry on each line. */
  journal: { update_id: string; position: number; data: Uint8Array };
  /** `data` is a gzipped list, and `progress` the little of it that the console shows. */
  events: { update_id: string; first_sequence: number; digest: string; data: Uint8Array; progress: string };
  /** The parts of a gzipped body that is too large for one request. */
  uploads: { update_id: string; upload: string; position: number; data: Uint8Array };
  environments: EnvironmentRow;
  environment_revisions: RevisionRow;
  environment_tags: TagRow;
  environment_grants: { environment_id: string; user_name: string; role: Role };
  /** An opened environment. The key of `data` is only in the ID that its client got. */
  environment_sessions: { id: string; user_name: string; expires: number; data: Uint8Array };
  /** `data_key` is the private key of the OIDC tokens, wrapped like a stack's key. */
  signing_keys: { id: string; data_key: string; master_key: string };
  audit: AuditRow;
}

/** The tables whose rows have a key under a master key. */
export const KEY_TABLES = ["stacks", "environments", "signing_keys", "webhooks"] as const;

/** The primary key of each table. A table comes after those that it refers to. */
export const PRIMARY_KEYS: { readonly [Name in keyof Tables]: readonly (keyof Tables[Name] & string)[] } = {
  users: ["name"],
  organizations: ["name"],
  members: ["organization", "user_name"],
  tokens: ["id"],
  stacks: ["id"],
  grants: ["stack_id", "user_name"],
  snapshots: ["id"],
  updates: ["id"],
  journal: ["update_id", "position"],
  events: ["update_id", "first_sequence", "digest"],
  uploads: ["update_id", "upload", "position"],
  environments: ["id"],
  environment_revisions: ["environment_id", "number"],
  environment_tags: ["environment_id", "kind", "name"],
  environment_grants: ["environment_id", "user_name"],
  environment_sessions: ["id"],
  signing_keys: ["id"],
  audit: ["id"],
  ...CONSOLE_KEYS,
  ...WEBHOOK_KEYS,
  ...POLICY_KEYS,
  ...ACCESS_KEYS,
  ...RUN_KEYS,
};

/** The other columns of each table that has `data`. */
export const COLUMNS_BESIDE_DATA: Readonly<Record<string, readonly string[]>> = {
  policy_archives: ["pack_id"],
  snapshots: ["id", "stack_id", "written_as", "is_valid"],
  stack_indexes: ["stack_id", "snapshot", "refers_to"],
  journal: ["update_id", "position"],
  events: ["update_id", "first_sequence", "digest", "progress"],
  uploads: ["update_id", "upload", "position"],
  environment_revisions: ["environment_id", "number", "author", "created", "retracted"],
  environment_sessions: ["id", "user_name", "expires"],
};
