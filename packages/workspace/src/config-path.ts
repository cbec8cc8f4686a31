// Reading and writing inside a config value, by the rules of `pulumi config --path`.
import {
  type ExactJson,
  exactNumber,
  formatPropertyPath,
  getOwn,
  isExactObject,
  isList,
  mapBigInts,
  type PropertyPath,
  PurlinError,
} from "@purlin/model";
import type { ConfigKey } from "./config-key.js";
import { isSecure } from "./secure-values.js";
import { fitsIn64Bits } from "./yaml-scalars.js";

/** A new list is filled with nulls up to the index that is set. */
const LONGEST_NEW_LIST = 10_000;

/** A secret is one value: no path leads to its ciphertext. */
export function valueInside(root: ExactJson | undefined, path: PropertyPath): ExactJson | undefined {
  return path.reduce<ExactJson | undefined>((value, step) => {
    if (typeof step === "number") return isList(value) ? value[step] : undefined;
    return isExactObject(value) && !isSecure(value) ? getOwn(value, step) : undefined;
  }, root);
}

/** Returns a key's value with `value` at the path. Without a value, it removes what is there. */
export function withValueInside(
  root: ExactJson | undefined,
  { key, path }: ConfigKey,
  value: ExactJson | undefined,
): ExactJson | undefined {
  if (value === undefined && valueInside(root, path) === undefined) return root;
  const fail = (depth: number, problem: string, hint = "Correct the path, or remove that value first."): never => {
    const name = formatPropertyPath(["key", ...path.slice(0, depth)]).replace("key", () => key);
    throw new PurlinError("CONFIG_PATH_INVALID", `${name} ${problem}`, { hint });
  };

  function change(current: ExactJson | undefined, depth: number): ExactJson | undefined {
    const step = path[depth];
    if (step === undefined) return value;
    const isContainer = typeof current === "object" && current !== null && !isSecure(current);
    // A key's own scalar gives way to a structure. A scalar further inside does not.
    const isNew = !isContainer && (depth === 0 || current === undefined || current === null);
    if (typeof step === "number") {
      const list = isNew ? Array<null>(Math.min(step, LONGEST_NEW_LIST)).fill(null) : current;
      if (!isList(list)) return fail(depth, "is not a list");
      if (step > list.length) return fail(depth, `has only ${isNew ? 0 : list.length} items`);
      const item = change(list[step], depth + 1);
      return item === undefined ? list.toSpliced(step, 1) : list.toSpliced(step, 1, item);
    }
    const map = isNew ? {} : isContainer ? current : undefined;
    if (!isExactObject(map)) return fail(depth, "is not a map");
    const item = change(getOwn(map, step), depth + 1);
    const others = Object.entries(map).filter(([name]) => name !== step);
    const changed: ExactJson = item === undefined ? Object.fromEntries(others) : { ...map, [step]: item };
    if (isSecure(changed))
      fail(depth, "would have only the key `secure`, which marks a secret", "Give it another key as well.");
    return changed;
  }
  return change(root, 0);
}

/** Inside a structure, `true`, `false` and integers without a leading zero get their type. */
export function inferType(text: string): ExactJson {
  if (text === "true" || text === "false") return text === "true";
  const isInteger = /^(0|[1-9]\d*|[-+]\d+)$/.test(text) && fitsIn64Bits(BigInt(text), /^[-+]/.test(text));
  return isInteger ? exactNumber(BigInt(text)) : text;
}

/** A key's own scalar is text. */
export function asConfigValue(value: ExactJson): ExactJson {
  return typeof value === "object" ? withSignedIntegers(value) : String(value);
}

/** Pulumi rounds the integers that are beyond a signed 64 bits, inside a structure and anywhere in a project file. */
export function withSignedIntegers(value: ExactJson): ExactJson {
  return mapBigInts(value, (integer) => (fitsIn64Bits(integer, true) ? integer : exactNumber(Number(integer))));
}
