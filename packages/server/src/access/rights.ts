// What each role includes. `outputs` and `view` are both below `read`, and neither includes the other.
import { type Role, ROLES } from "../database/tables.js";
import { Refusal } from "../refusal.js";

/** All of a caller's roles on one thing, taken together. */
export type EffectiveRole = Role | "view and outputs";
/** `any` is met by every role. */
export type Need = Role | "any";

export function allows(role: EffectiveRole | null | undefined, needed: Need): boolean {
  if (!role) return false;
  if (needed === "any" || role === needed) return true;
  if (role === "view and outputs") return needed === "view" || needed === "outputs";
  return role !== "view" && ROLES.indexOf(role) > ROLES.indexOf(needed);
}

export function demand(role: EffectiveRole, needed: Need): void {
  if (!allows(role, needed)) throw new Refusal(403, `Forbidden: this needs the role ${needed}, and yours is ${role}`);
}

/** Returns what the roles allow together. With a limit, nothing that the limit does not allow. */
export function combine(roles: readonly Role[], limit: Role = "admin"): EffectiveRole | undefined {
  const allowed = ROLES.filter((each) => allows(limit, each) && roles.some((role) => allows(role, each)));
  const highest = allowed.at(-1);
  return highest === "view" && allowed.includes("outputs") ? "view and outputs" : highest;
}
