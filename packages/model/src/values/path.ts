import { PurlinError } from "../error.js";
import { getOwn, isList } from "../json.js";
import { isPropertyMap, type PropertyValue, Secret } from "./value.js";
import { unwrapSecret } from "./walk.js";

/** Keys and list indices, from the outside in. In a pattern, the key `*` stands for every key or index. */
export type PropertyPath = readonly (string | number)[];

export const WILDCARD = "*";

const KEY = /[^.[]+/y;
const BRACKET = /\[(?:(\d+)|\*|"((?:\\"|[^"])*)")\]/y;
const PLAIN_KEY = /^(?:[A-Za-z_][A-Za-z0-9_]*|\*)$/;

/** Reads `a.b[0]["key.with.dots"]`. */
export function parsePropertyPath(text: string): PropertyPath {
  const path = tryParsePropertyPath(text);
  if (path) return path;
  throw new PurlinError("INVALID_PROPERTY_PATH", `"${text}" is not a property path`, {
    hint: 'Write it like a.b[0], and quote a key that has dots or brackets: a["b.c"].',
  });
}

export function tryParsePropertyPath(text: string): PropertyPath | undefined {
  const path: (string | number)[] = [];
  let at = 0;
  do {
    if (at > 0 && text[at] === ".") at += 1;
    const pattern = text[at] === "[" ? BRACKET : KEY;
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (!match) return undefined;
    const [whole, index, quoted] = match;
    if (pattern === KEY) path.push(whole);
    else path.push(index === undefined ? (quoted?.replaceAll('\\"', '"') ?? WILDCARD) : Number(index));
    at += whole.length;
  } while (at < text.length);
  return path;
}

export function formatPropertyPath(path: PropertyPath): string {
  return path
    .map((step, position) => {
      if (typeof step === "number") return `[${step}]`;
      if (!PLAIN_KEY.test(step)) return `["${step.replaceAll('"', '\\"')}"]`;
      return position === 0 ? step : `.${step}`;
    })
    .join("");
}

/** Whether `path` is `pattern` or lies inside it. */
export function pathContains(pattern: PropertyPath, path: PropertyPath): boolean {
  return pattern.length <= path.length && pattern.every((step, at) => step === WILDCARD || step === path[at]);
}

/** Looks through secrets on the way, so the result may be part of one without being marked. */
export function getAtPath(root: PropertyValue, path: PropertyPath): PropertyValue | undefined {
  let value: PropertyValue | undefined = root;
  for (const step of path) {
    const container: PropertyValue | undefined = unwrapSecret(value);
    if (typeof step === "number") value = isList(container) ? container[step] : undefined;
    else value = isPropertyMap(container) ? getOwn(container, step) : undefined;
  }
  return value;
}

/** Cuts a path where it enters a secret in any of `roots`, because the keys inside a secret are part of it. */
export function pathOutsideSecrets(path: PropertyPath, ...roots: readonly PropertyValue[]): PropertyPath {
  let values = roots;
  for (const [at, step] of path.entries()) {
    if (values.some((value) => value instanceof Secret)) return path.slice(0, at);
    values = values.map((value) => {
      if (isPropertyMap(value)) return getOwn(value, String(step)) ?? null;
      return isList(value) ? (value[Number(step)] ?? null) : null;
    });
  }
  return path;
}
