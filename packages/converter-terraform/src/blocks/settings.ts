// Decides where a root variable's value goes: into the program, the project's config or one stack's.
import type { Value } from "@purlin/hcl";
import type { Variable } from "@purlin/terraform-config";
import type { Configuration } from "./context.js";

export interface Setting {
  /** The default in the program. */
  readonly fallback: Value | undefined;
  readonly ofProject?: Value | undefined;
  readonly ofStack?: Value | undefined;
  /** The stack in which the default is null instead. Config cannot hold a null. */
  readonly nullIn?: string;
}

export function settingOf(variable: Variable, name: string, given: Pick<Configuration, "values" | "stack">): Setting {
  const shared = sharedSetting(variable, given.values.get(name));
  const own = given.stack?.values.get(name);
  if (!given.stack || own === undefined) return shared;
  if (own !== null) return variable.isSecret ? { fallback: undefined } : { ...shared, ofStack: own };
  // Where null is not allowed, it stands for the variable's default, and not for the value of an earlier file.
  if (!variable.takesNull) return shared.ofProject === undefined ? shared : { ...shared, ofStack: variable.fallback };
  const elsewhere = shared.ofProject ?? shared.fallback ?? null;
  return elsewhere === null ? { fallback: null } : { fallback: elsewhere, nullIn: given.stack.name };
}

function sharedSetting(variable: Variable, given: Value | undefined): Setting {
  if (given === null && variable.takesNull) return { fallback: null };
  if (given === undefined || given === null) return { fallback: variable.fallback };
  // A secret's value is not copied. Drop its default too, so that it cannot be deployed in place of that value.
  return variable.isSecret ? { fallback: undefined } : { fallback: variable.fallback, ofProject: given };
}
