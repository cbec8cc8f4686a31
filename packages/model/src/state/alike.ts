import { getOwn } from "../json.js";
import { parseUrn, type Urn } from "../urn.js";
import { valuesEqual } from "../values/equality.js";
import type { PropertyMap, PropertyValue } from "../values/value.js";
import { containsUnknowns } from "../values/walk.js";

interface Described {
  readonly urn: Urn;
  readonly inputs?: PropertyMap | undefined;
}

/** Whether a new resource could be an old one under another name. An unknown input agrees with any value. */
export function inputsLookAlike(old: Described, next: Described): boolean {
  const [before = {}, after = {}] = [old.inputs, next.inputs];
  function areDrawnFromNames(was: string, is: string): boolean {
    const [oldName, newName] = [parseUrn(old.urn).name, parseUrn(next.urn).name];
    return (
      was.startsWith(oldName) && is.startsWith(newName) && was.length - oldName.length === is.length - newName.length
    );
  }
  const agree = (was: PropertyValue, is: PropertyValue): boolean =>
    containsUnknowns(is) ||
    valuesEqual(was, is) ||
    (typeof was === "string" && typeof is === "string" && areDrawnFromNames(was, is));
  return Object.keys({ ...before, ...after }).every((key) =>
    agree(getOwn(before, key) ?? null, getOwn(after, key) ?? null),
  );
}
