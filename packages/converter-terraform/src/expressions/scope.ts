import type { Expression, Range } from "@purlin/hcl";
import type { Mapping } from "../mapping.js";
import type { Reporter } from "../reporter.js";
import type { Typed } from "../shapes.js";
import { contains, isCallOf } from "./code.js";

/** What an expression needs of the module that it stands in. */
export interface Surroundings {
  readonly reporter: Reporter;
  /** The names in the program whose values are outputs, or may hold some. */
  readonly eventual: ReadonlySet<string>;
  /** For a key such as `var.name`. */
  resolve(key: string, range: Range): Typed;
  /** Whether the declaration, or that attribute of it, is sensitive. A local gives its expression. */
  sensitivityOf(key: string, attribute?: string): boolean | Expression;
  isTaken(name: string): boolean;
  /** By the provider's local name. */
  mappingOf(name: string): Mapping | undefined;
  /** The provider that a default one stands for, if it has a configuration. */
  providerOf(names: readonly string[]): Expression | undefined;
}

export interface Scope {
  readonly module: Surroundings;
  readonly translate: (node: Expression, scope: Scope) => Typed;
  /** `each`, `count`, `self` and the variables of loops. */
  readonly bound: ReadonlyMap<string, Typed>;
  /** The program's names for them, and whether each may be an output. */
  readonly taken: ReadonlyMap<string, boolean>;
  /** It is evaluated only under a condition, or with `try` around it. */
  readonly guard?: "condition" | "try" | undefined;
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

/** For the variable of a loop, which must not hide anything. */
export function freshName(wanted: string, { module, taken }: Scope, other?: string): string {
  let name = wanted;
  for (let n = 2; module.isTaken(name) || taken.has(name) || name === other; n++) name = `${wanted}${n}`;
  return name;
}

/** It may be an output, or hold one. */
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
