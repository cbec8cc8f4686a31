import { Archive, Asset, type PropertyMap, type PropertyValue, someValue, transformProperties } from "@purlin/model";

function isHashed(value: PropertyValue): value is (Asset | Archive) & { hash: string } {
  return (value instanceof Asset || value instanceof Archive) && Boolean(value.hash);
}

/** Old assets go to a provider as their hash alone: their files may be gone, and their texts may be large. */
export function withoutAssetContents(properties: PropertyMap = {}): PropertyMap {
  if (!someValue(properties, isHashed)) return properties;
  return transformProperties(properties, (value) => {
    if (!isHashed(value)) return value;
    return value instanceof Asset ? new Asset({}, value.hash) : new Archive({}, value.hash);
  });
}

export function restoreAssetContents(properties: PropertyMap, originals: PropertyValue): PropertyMap {
  const byHash = new Map<string, PropertyValue>();
  someValue(originals, (value) => {
    if (isHashed(value) && Object.keys(value.source).length > 0) byHash.set(value.kind + value.hash, value);
    return false;
  });
  if (byHash.size === 0) return properties;
  return transformProperties(properties, (value) =>
    isHashed(value) && Object.keys(value.source).length === 0 ? (byHash.get(value.kind + value.hash) ?? value) : value,
  );
}
