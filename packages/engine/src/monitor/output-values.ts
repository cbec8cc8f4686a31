import {
  getOwn,
  mapValues,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  Secret,
  someValue,
  transformProperties,
  Unknown,
  type Urn,
} from "@purlin/model";

/** The resources that each property came from. */
export type Sources = Readonly<Record<string, { readonly urns: string[] }>>;

/** Adds the dependencies that output values carry. */
export function withCarriedSources(properties: PropertyMap, sources: Sources): Sources {
  const found = mapValues(properties, (value, key) => {
    const urns = new Set(getOwn(sources, key)?.urns);
    someValue(value, (part) => {
      if (part instanceof OutputValue) for (const urn of part.dependencies) urns.add(urn);
      return false;
    });
    return urns.size > 0 ? { urns: [...urns] } : undefined;
  });
  return { ...sources, ...found };
}

export function lowerOutputValues(properties: PropertyMap): PropertyMap {
  if (!someValue(properties, (value) => value instanceof OutputValue)) return properties;
  return transformProperties(properties, (value) => (value instanceof OutputValue ? value.lowered() : value));
}

/** Makes each property carry its own dependencies, so that they follow it wherever a transform moves it. */
export function raiseOutputValues(properties: PropertyMap, sources: Sources): PropertyMap {
  const carried = withCarriedSources(properties, {});
  return mapValues(properties, (value, key): PropertyValue => {
    const urns = (getOwn(sources, key)?.urns ?? []) as Urn[];
    if (urns.every((urn) => getOwn(carried, key)?.urns.includes(urn))) return value;
    const inner = value instanceof Secret ? value.value : value;
    return new OutputValue(inner instanceof Unknown ? undefined : inner, value instanceof Secret, urns);
  });
}
