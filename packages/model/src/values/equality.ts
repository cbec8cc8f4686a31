import { getOwn, isList } from "../json.js";
import {
  type Archive,
  isPropertyMap,
  isSpecialValue,
  type PropertyMap,
  type PropertyValue,
  type SpecialValue,
} from "./value.js";

/**
 * Equality as a deployment sees it: a null property is an absent one, NaN equals itself, assets and archives
 * compare by hash, and a secret differs from the same value in plain.
 */
export function valuesEqual(a: PropertyValue | undefined, b: PropertyValue | undefined): boolean {
  if (a === b) return true;
  if (a === undefined || a === null || b === undefined || b === null) return (a ?? null) === (b ?? null);
  if (typeof a !== "object" || typeof b !== "object") return Object.is(a, b);
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => valuesEqual(item, b[index]));
  if (isPropertyMap(a)) return isPropertyMap(b) && mapsEqual(a, b);
  return isSpecialValue(b) && specialsEqual(a, b);
}

/** The top-level keys whose values differ, sorted. */
export function changedKeys(a: PropertyMap, b: PropertyMap): string[] {
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return [...keys].filter((key) => !valuesEqual(getOwn(a, key), getOwn(b, key))).sort();
}

function mapsEqual(a: PropertyMap, b: PropertyMap): boolean {
  return (
    Object.keys(a).every((key) => valuesEqual(a[key], getOwn(b, key))) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === null)
  );
}

function specialsEqual(a: SpecialValue, b: SpecialValue): boolean {
  switch (a.kind) {
    case "secret":
      return b.kind === "secret" && valuesEqual(a.value, b.value);
    case "unknown":
      return b.kind === "unknown";
    case "output":
      return b.kind === "output" && valuesEqual(a.lowered(), b.lowered());
    case "asset":
      return b.kind === "asset" && (a.hash && b.hash ? a.hash === b.hash : mapsEqual({ ...a.source }, { ...b.source }));
    case "archive":
      return b.kind === "archive" && archivesEqual(a, b);
    case "reference":
      return b.kind === "reference" && a.urn === b.urn && a.id === b.id;
    case "bytes":
      return b.kind === "bytes" && a.base64 === b.base64;
  }
}

function archivesEqual(a: Archive, b: Archive): boolean {
  return a.hash && b.hash ? a.hash === b.hash : mapsEqual({ ...a.source }, { ...b.source });
}
