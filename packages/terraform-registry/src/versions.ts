// Terraform's version constraints, such as `~> 3.5, != 3.6.0`.
import { PurlinError } from "@purlin/model";
import compare from "semver/functions/compare.js";
import validVersion from "semver/functions/valid.js";

export interface Constraint {
  /** Set if the constraint allows exactly one version. */
  readonly exact: string | undefined;
  allows(version: string): boolean;
}

const CLAUSE = /^(=|!=|>=|<=|>|<|~>)?\s*v?(\d+)(?:\.(\d+))?(?:\.(\d+))?([-+][\w.+-]+)?$/;

export function parseConstraint(text: string): Constraint {
  const clauses = (text.trim() === "" ? [] : text.split(",")).map((clause) => {
    const [, operator = "=", major, minor, patch, suffix = ""] = CLAUSE.exec(clause.trim()) ?? [];
    const version = `${major}.${minor ?? 0}.${patch ?? 0}${suffix}`;
    if (!validVersion(version))
      throw new PurlinError("INVALID_VERSION", `"${text}" is neither a version nor a constraint`, {
        hint: 'Write it like 3.7.2 or "~> 3.7".',
      });
    // `~>` lets only the last of the given numbers grow.
    return { operator, version, fixed: patch === undefined ? `${major}.` : `${major}.${minor}.` };
  });
  const exact = clauses.find(({ operator }) => operator === "=")?.version;
  const allows = (candidate: string): boolean => {
    if (!validVersion(candidate) || !/^\d[\w.+-]*$/.test(candidate)) return false;
    if (/^[\d.]+-/.test(candidate) && candidate !== exact) return false;
    return clauses.every(({ operator, version, fixed }) => {
      const order = compare(candidate, version);
      if (operator === "~>") return order >= 0 && candidate.startsWith(fixed);
      if (operator === "!=") return order !== 0;
      return operator.includes(order === 0 ? "=" : order > 0 ? ">" : "<");
    });
  };
  return { exact, allows };
}

/** Returns the newest item that the constraint allows. Of equal versions, the first wins. */
export function newest<T extends { readonly version: string }>(
  items: readonly T[],
  constraint: Constraint,
): T | undefined {
  return items.filter(({ version }) => constraint.allows(version)).sort((a, b) => compare(b.version, a.version))[0];
}
