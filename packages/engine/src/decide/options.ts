// Resource options whose form on the wire differs from their form in state.
import { type CustomTimeouts, type HookKind, mapValues, present, PurlinError, type ResourceState } from "@purlin/model";
import type {
  RegisterResourceRequest_CustomTimeouts as WireTimeouts,
  RegisterResourceRequest_ResourceHooksBinding as WireHooks,
} from "@purlin/protocol/pulumi/resource";

const HOOK_FIELDS: Readonly<Record<HookKind, keyof WireHooks>> = {
  BeforeCreate: "beforeCreate",
  AfterCreate: "afterCreate",
  BeforeUpdate: "beforeUpdate",
  AfterUpdate: "afterUpdate",
  BeforeDelete: "beforeDelete",
  AfterDelete: "afterDelete",
  OnError: "onError",
};

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = {
  ns: 1e-9,
  us: 1e-6,
  µs: 1e-6,
  ms: 1e-3,
  s: 1,
  m: 60,
  h: 3600,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

export function fromWireHooks(hooks: WireHooks | undefined): ResourceState["resourceHooks"] {
  return hooks && present(mapValues(HOOK_FIELDS, (field) => hooks[field]));
}

export function toWireHooks(hooks: ResourceState["resourceHooks"]): Partial<WireHooks> | undefined {
  return (
    hooks &&
    Object.fromEntries(Object.entries(hooks).map(([kind, names]) => [HOOK_FIELDS[kind as HookKind], [...names]]))
  );
}

export function fromWireTimeouts(timeouts: WireTimeouts | undefined): CustomTimeouts | undefined {
  return timeouts && present(mapValues({ ...timeouts }, parseTimeout));
}

export function toWireTimeouts(timeouts: CustomTimeouts | undefined): Partial<WireTimeouts> | undefined {
  return timeouts && mapValues({ ...timeouts }, (seconds) => `${seconds}s`);
}

function parseTimeout(text: string, operation: string): number {
  if (text !== "0" && text.replace(DURATION_PART, "") !== "") {
    throw new PurlinError("INVALID_OPTION", `customTimeouts.${operation} is "${text}", which is not a duration`, {
      hint: "Write it like 90s, 5m or 1h30m.",
    });
  }
  const parts = [...text.matchAll(DURATION_PART)];
  return parts.reduce((total, [, amount, unit = ""]) => total + Number(amount) * (SECONDS_PER_UNIT[unit] ?? 0), 0);
}
