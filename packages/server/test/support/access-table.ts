// Each file in access/ exports the `table` of one feature's routes. access-suite.ts calls them as every kind of caller.
import type { Harness } from "./harness.js";

export const P = "/api/stacks/:organization/:project";
export const T = `${P}/:name`;
export const U = `${T}/update/:update`;
export const O = "/api/admin/organizations/:organization";
export const ESC = "/api/esc/environments";
export const E = `${ESC}/:organization/:project/:name`;

export type Need =
  | "nothing"
  | "user"
  | "self"
  | "root"
  | "run"
  | "lease"
  | "update's lease"
  /** One of a table's own `callers`. */
  | `only ${string}`
  /** With a role, or `any`. */
  | `${"organization" | "stack" | "environment" | "documents"} ${string}`;

/** The route, what it needs, the status for those who have that, and the body. */
export type Row = [string, Need, number, unknown?];

export interface AccessTable {
  readonly rows: Row[];
  /** The routes that the token of a run may call. */
  readonly forRuns?: string[];
  /** Gives values for the parameters of paths. It runs again after each DELETE, to put back what that has removed. */
  readonly prepare?: (harness: Harness) => Promise<Record<string, string>>;
  /** Gives the Authorization header of more callers, by name. */
  readonly callers?: (harness: Harness) => Promise<Record<string, string>>;
}
