import { PurlinError } from "@purlin/model";
import { type Environment, isEnabled } from "@purlin/plugin-kit";
import type { KeyService } from "./encryption/key-service.js";
import type { StackKeys } from "./layout.js";
import type { Renewer } from "./lease/renewer.js";
import type { Store } from "./stores/store.js";

/** A store, with the settings that it was opened with. */
export interface OpenBackend {
  readonly store: Store;
  /** Safe to print. */
  readonly url: string;
  readonly env: Environment;
  readonly renewer: Renewer;
  /** Without it, no encrypted stack can be opened. */
  readonly keyService?: KeyService | undefined;
  /** Tells the user why a command is waiting. */
  readonly notify: (message: string) => void;
}

/** Where one stack is kept. The stack need not exist. */
export interface StackLocation extends OpenBackend {
  readonly keys: StackKeys;
}

/** Reads one of Pulumi's switches for self-managed state, under its present prefix or its former one. */
export function isSwitchedOn(env: Environment, name: string): boolean {
  return isEnabled(env, `PULUMI_DIY_BACKEND_${name}`) || isEnabled(env, `PULUMI_SELF_MANAGED_STATE_${name}`);
}

export function stackNotFound({ keys, url }: StackLocation): PurlinError {
  return new PurlinError("STACK_NOT_FOUND", `no stack named '${keys.name.stack}' found in ${url}`, {
    hint: "`purlin stack ls` lists the stacks, and `purlin stack init` makes one.",
  });
}

export function stackExists({ keys: { name }, url }: StackLocation): PurlinError {
  return new PurlinError(
    "STACK_EXISTS",
    `stack '${name.organization}/${name.project}/${name.stack}' already exists in ${url}`,
    {
      hint: "Choose another name, or use that stack with `purlin stack select`.",
    },
  );
}
