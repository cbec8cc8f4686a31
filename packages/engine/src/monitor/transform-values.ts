// SDKs lose information when they hand a resource to a transform and back. This restores it, so that a transform
// changes only what it means to change.
import {
  getOwn,
  mapValues,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  ResourceReference,
  revealSecrets,
  Secret,
  someValue,
  transformProperties,
  transformValue,
  Unknown,
  valuesEqual,
} from "@purlin/model";
import type { TransformResourceOptions } from "@purlin/protocol/pulumi/resource";
import { type Sources, withCarriedSources } from "./output-values.js";

export interface Properties {
  readonly values: PropertyMap;
  readonly sources: Sources;
}

/** An SDK keeps an output where it is. It would move a bare secret's mark up to the whole property, and drop an unknown. */
export function asOutputs(values: PropertyMap): PropertyMap {
  return transformProperties(values, (value) => {
    if (value instanceof Unknown) return new OutputValue(undefined, false, []);
    if (!(value instanceof Secret)) return value;
    const { value: inner } = value;
    return inner instanceof OutputValue
      ? new OutputValue(inner.value, true, inner.dependencies)
      : new OutputValue(inner, true, []);
  });
}

/** A property that comes back equal stays as it was. One that has changed keeps its dependencies, unless it brings some. */
export function restoreProperties(before: Properties, answer: PropertyMap): Properties {
  const olds = mapValues(before.values, comparable);
  const carried = withCarriedSources(answer, {});
  const isSame = mapValues(
    answer,
    (value, key) => Object.hasOwn(olds, key) && valuesEqual(comparable(value), olds[key]),
  );
  // An SDK leaves out a property that is null.
  const nulls = mapValues(before.values, (value) => (value === null ? null : undefined));
  return {
    values: {
      ...nulls,
      ...mapValues(answer, (value, key) => (getOwn(isSame, key) ? getOwn(before.values, key) : value)),
    },
    sources: mapValues({ ...nulls, ...answer }, (value, key) => {
      if (getOwn(isSame, key)) return getOwn(before.sources, key);
      if (Object.hasOwn(carried, key)) return carried[key];
      // The transform may have moved or copied another property into this one.
      const plain = revealSecrets(comparable(value));
      const origins = Object.keys(before.sources).filter((other) => {
        const old = revealSecrets(getOwn(olds, other) ?? null);
        const isDistinctive = old !== null && typeof old !== "boolean";
        return other === key || (isDistinctive && someValue(plain, (part) => valuesEqual(part, old)));
      });
      return { urns: [...new Set(origins.flatMap((origin) => before.sources[origin]?.urns ?? []))] };
    }),
  };
}

/** SDKs turn an unset flag into false, and leave some options out of their answer whatever the transform does. */
export function restoreOptions(
  before: TransformResourceOptions,
  answer: TransformResourceOptions,
): TransformResourceOptions {
  const flag = (name: "protect" | "retainOnDelete" | "deleteBeforeReplace"): boolean | undefined =>
    before[name] === undefined && answer[name] === false ? undefined : answer[name];
  const kept = <K extends "providers" | "pluginChecksums" | "hideDiff">(name: K): TransformResourceOptions[K] =>
    Object.keys(answer[name]).length > 0 ? answer[name] : before[name];
  return {
    ...answer,
    protect: flag("protect"),
    retainOnDelete: flag("retainOnDelete"),
    deleteBeforeReplace: flag("deleteBeforeReplace"),
    providers: kept("providers"),
    pluginChecksums: kept("pluginChecksums"),
    hideDiff: kept("hideDiff"),
  };
}

/** An SDK that has no class for a referenced resource gives the transform its ID, or else its URN. */
function comparable(value: PropertyValue): PropertyValue {
  return transformValue(value, (part) => {
    if (part instanceof OutputValue) return part.lowered();
    return part instanceof ResourceReference ? part.id || part.urn : part;
  });
}
