import type { Expression, Range } from "@purlin/hcl";
import type { Mapping } from "@purlin/terraform-config";
import type { Reporter } from "../reporter.js";
import type { Typed } from "../shapes.js";
import { contains, isCallOf } from "./code.js";

/** What an expression needs from the module that contains it. */
export interface EnclosingModule {
  readonly reporter: Reporter;
  /** The names in the program whose values are outputs, or may hold some. */
  readonly eventual: ReadonlySet<string>;
  /** Returns the value of a reference such as `var.name`. */
  resolve(key: string, range: Range): Typed;
  /** Whether a declaration, or one attribute of it, is sensitive. For a local value, returns its expression. */
  sensitivityOf(key: string, attribute?: string): boolean | Expression;
  isTaken(name: string): boolean;
  /** Returns a provider's mapping, by its local name. */
  mappingOf(name: string): Mapping | undefined;
  /** Returns the explicit provider for a local name and alias, or undefined for the default provider. */
  providerOf(names: readonly string[]): Expression | undefined;
}

export interface Scope {
  readonly module: EnclosingModule;
  readonly translate: (node: Expression, scope: Scope) => Typed;
  /** `each`, `count`, `self` and the variables of loops. */
  readonly bound: ReadonlyMap<string, Typed>;
  /** The PCL names that enclosing loops use, and whether each may be an output. */
  readonly taken: ReadonlyMap<string, boolean>;
  /** Set if the expression is evaluated only under a condition, or inside `try`. */
  readonly guard?: "condition" | "try" | undefined;
  /** Whether a `count` or a `for_each` is computed from the expression, and so needs the keys of its collections. */
  readonly decidesInstances?: boolean;
}

export function withBound(
  scope: Scope,
  bound: Iterable<readonly [string, Typed]>,
  names: readonly string[] = [],
  areEventual = false,
): Scope {
  const taken = new Map([...scope.taken, ...names.map((name) => [name, areEventual] as const)]);
  return { ...scope, bound: new Map([...scope.bound, ...bound]), taken };
}

/** Returns a name for a loop variable that shadows nothing. */
export function freshName(wanted: string, { module, taken }: Scope, other?: string): string {
  let name = wanted;
  for (let n = 2; module.isTaken(name) || taken.has(name) || name === other; n++) name = `${wanted}${n}`;
  return name;
}

/** Whether the code's value may be an output, or contain one. */
export function isEventual(code: Expression, { module, taken }: Scope): boolean {
  return contains(code, (part) =>
    part.kind === "variable"
      ? (taken.get(part.name) ?? module.eventual.has(part.name))
      : isCallOf(part, "invoke", "secret", "unsecret"),
  );
}

export function usesInvoke(code: Expression): boolean {
  return contains(code, (part) => isCallOf(part, "invoke"));
}

/** Whether the code reads a value that may be an output. Unlike the result of a function, that may be unknown. */
export function readsOutputs(code: Expression, { module, taken }: Scope): boolean {
  return contains(code, (part) => part.kind === "variable" && (taken.get(part.name) ?? module.eventual.has(part.name)));
}
