// Builds the proposed new state for a plan: the configuration, with prior values for the computed attributes that it
// omits.
import { isList, mapValues, Unknown } from "@purlin/model";
import { type Field, isSettable, type Type } from "../schema/types.js";
import { childOf, isRecord, keyOf, mapParts, recordOf, typeAt, type Value } from "../values/value.js";

export function proposeState(type: Type, prior: Value, config: Value): Value {
  if (config === null || config instanceof Unknown || !hasSchema(type)) return config;
  if (type.kind === "object")
    return recordOf(type.fields, (field) =>
      proposeField(field, childOf(prior, field.name), childOf(config, field.name)),
    );
  if (!("element" in type)) return config;
  const { element } = type;
  if (isRecord(config)) return mapValues(config, (item, key) => proposeState(element, childOf(prior, key), item));
  if (!isList(config)) return config;
  const matchingPriors = type.kind === "set" && isList(prior) ? matchSetItems(element, prior, config) : prior;
  return config.map((item, index) => proposeState(element, childOf(matchingPriors, index), item));
}

/** Restores the null entries of maps from the prior state. The SDKs drop them, which must not count as a change. */
export function withPriorNulls(type: Type, prior: Value, config: Value): Value {
  if (type.kind === "set" || type.kind === "dynamic") return config;
  const restore = (item: Value, key: string | number): Value =>
    withPriorNulls(typeAt(type, key) ?? type, childOf(prior, key), item);
  if (isList(config) && isList(prior)) return config.map(restore);
  if (!isRecord(config) || !isRecord(prior)) return config;
  const nulls = type.kind === "map" ? mapValues(prior, (item) => (item === null ? null : undefined)) : {};
  return { ...nulls, ...mapValues(config, restore) };
}

function proposeField(field: Field, prior: Value, config: Value): Value {
  if (config !== null || !field.computed) return proposeState(field.type, prior, config);
  // If the prior value has parts that only a configuration can set, the user has removed the attribute.
  return field.optional && holdsConfigured(field.type, prior) ? null : prior;
}

function hasSchema(type: Type): boolean {
  return "element" in type ? hasSchema(type.element) : type.kind === "object" && type.hasSchema;
}

function holdsConfigured(type: Type, value: Value): boolean {
  if (!hasSchema(type) || value === null) return false;
  if ("element" in type) return Object.values(value).some((item: Value) => holdsConfigured(type.element, item));
  return (
    type.kind === "object" &&
    type.fields.some((field) => {
      const part = childOf(value, field.name);
      return field.computed ? holdsConfigured(field.type, part) : part !== null;
    })
  );
}

/**
 * Matches set items, which have no index, to prior items. An item matches a prior item that it would leave unchanged.
 */
function matchSetItems(type: Type, priors: readonly Value[], configs: readonly Value[]): Value[] {
  const candidates = new Map<string, Value[]>();
  for (const prior of priors) {
    const key = keyOf(type, withoutComputed(type, prior));
    const alike = candidates.get(key) ?? [];
    candidates.set(key, alike);
    alike.push(prior);
  }
  return configs.map((config) => {
    const alike = candidates.get(keyOf(type, withoutComputed(type, config))) ?? [];
    const index = alike.findIndex((prior) => keyOf(type, proposeState(type, prior, config)) === keyOf(type, prior));
    return index < 0 ? null : (alike.splice(index, 1)[0] ?? null);
  });
}

function withoutComputed(type: Type, value: Value): Value {
  if (!hasSchema(type)) return value;
  if (type.kind !== "object" || !isRecord(value)) return mapParts(type, value, withoutComputed);
  return recordOf(type.fields, (field) =>
    field.computed || field.writeOnly || !isSettable(field)
      ? null
      : withoutComputed(field.type, childOf(value, field.name)),
  );
}
