// SDKs lose information when they hand a resource to a transform and back. This restores it, so that a transform
// changes only what it means to change.
import {
  getOwn,
  mapValues,
  OutputValue,
  present,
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

type Option = keyof TransformResourceOptions;

const FLAGS: readonly Option[] = ["protect", "retainOnDelete", "deleteBeforeReplace"];
const ALWAYS_LOST: readonly Option[] = ["pluginChecksums", "hideDiff"];
const LOST_BY_RUNTIME: Readonly<Record<string, readonly Option[]>> = {
  nodejs: ["providers"],
  python: ["replaceWith"],
  go: ["replaceWith", "replacementTrigger", "deletedWith"],
};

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

/** Restores what the SDK of a runtime leaves out of its answer, and the flags that it has turned from unset to false. */
export function restoreOptions(
  before: TransformResourceOptions,
  answer: TransformResourceOptions,
  runtime: string,
): TransformResourceOptions {
  const lost = [...ALWAYS_LOST, ...(getOwn(LOST_BY_RUNTIME, runtime) ?? [])].filter(
    (name) => !(name in present({ [name]: answer[name] as unknown })),
  );
  // Only Python's SDK tells an unset flag from a false one.
  const filled =
    runtime === "python" ? [] : FLAGS.filter((name) => before[name] === undefined && answer[name] === false);
  return { ...answer, ...Object.fromEntries([...lost, ...filled].map((name) => [name, before[name]])) };
}

/** An SDK that has no class for a referenced resource gives the transform its ID, or else its URN. */
function comparable(value: PropertyValue): PropertyValue {
  return transformValue(value, (part) => {
    if (part instanceof OutputValue) return part.lowered();
    return part instanceof ResourceReference ? part.id || part.urn : part;
  });
}
