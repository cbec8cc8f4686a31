// The only way from stored values to a page. It masks secrets, encrypted or not, and secret IDs.
import { type Change, lineDiffOf, showValue } from "@purlin/display";
import {
  formatPropertyPath,
  isJsonObject,
  isList,
  isUrn,
  type Json,
  type JsonObject,
  MASKED_SECRET,
  maskLike,
  maskSecrets,
  parseUrn,
  secretIdMask,
  SIGNATURE_KEY,
  type StoredDeployment,
  type StoredResource,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import type { Entries, FieldChange, ResourceName, Value } from "../api.js";

interface Properties {
  readonly inputs?: JsonObject | undefined;
  readonly outputs?: JsonObject | undefined;
}

/** Masks the values of the given states, whose secret IDs it knows. */
export class Mask {
  readonly #ids: ReturnType<typeof secretIdMask>;

  constructor(...states: readonly StoredDeployment[]) {
    this.#ids = secretIdMask(states.flatMap(entriesOf));
  }

  value<T extends Json | undefined>(value: T): T {
    return this.#ids(maskSecrets(value)) as T;
  }

  /** A provider may echo a secret input in plain, and the other way round. */
  properties(resource: Properties): { inputs: JsonObject; outputs: JsonObject } {
    const inputs = this.value(resource.inputs ?? {});
    const outputs = this.value(resource.outputs ?? {});
    return { inputs: maskLike(inputs, outputs), outputs: maskLike(outputs, inputs) };
  }

  resource(resource: StoredResource): StoredResource {
    const { id, importID, initErrors, replacementTrigger } = resource;
    const others = { id, importID, initErrors, replacementTrigger } as JsonObject;
    const present = Object.entries(others).filter(([, value]) => value !== undefined);
    return { ...maskSecrets(resource), ...this.value(Object.fromEntries(present)), ...this.properties(resource) };
  }
}

export function entriesOf({ resources, pending_operations: pending }: StoredDeployment): StoredResource[] {
  return [...(resources ?? []), ...(pending ?? []).map(({ resource }) => resource)];
}

/** Takes masked properties. */
export function toEntries(properties: JsonObject): Entries {
  return Object.entries(properties).map(([name, value]) => [name, toValue(value ?? null)]);
}

function toValue(value: Json): Value {
  if (value === MASKED_SECRET) return { special: MASKED_SECRET };
  if (isList(value)) return { items: value.map(toValue) };
  if (!isJsonObject(value)) return value === UNKNOWN_SENTINELS.string ? { special: showValue(value) } : value;
  return SIGNATURE_KEY in value ? { special: showValue(maskSecrets(value), true) } : { entries: toEntries(value) };
}

/** A value that becomes a secret, or stops being one, is masked on both sides. */
export function toFieldChange(given: Change): FieldChange {
  const [old, next] = [maskSecrets(given.before), maskSecrets(given.after)];
  const change = { ...given, before: maskLike(old, next), after: maskLike(next, old) };
  const path = formatPropertyPath(change.path);
  const remark = [change.hidden && "(hidden)", change.remark?.trim()].filter(Boolean).join(" ") || undefined;
  if (change.hidden) return { path, remark };
  const lines = lineDiffOf(change)?.lines;
  if (lines) return { path, remark, lines };
  const [before, after] = [change.before, change.after].map((value) =>
    value === undefined ? value : showValue(value, true),
  );
  return { path, remark, before, after };
}

/** State that was forced in may have anything for a URN. */
export function nameOf(urn: string): ResourceName {
  const { name, type } = isUrn(urn) ? parseUrn(urn) : { name: urn, type: "" };
  return { urn, name, type };
}
