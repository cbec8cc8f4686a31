export type Json = null | boolean | number | string | readonly Json[] | JsonObject;

export interface JsonObject {
  readonly [key: string]: Json;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `Array.isArray` that keeps the element type of a readonly array. */
export function isList<T>(value: T): value is Extract<T, readonly unknown[]> {
  return Array.isArray(value);
}

/** Reads a key that a user chose: `constructor` or `__proto__` must not find something inherited. */
export function getOwn<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Writes a key that a user chose: plain assignment to `__proto__` would drop it. */
export function setOwn<T>(record: Record<string, T>, key: string, value: T): void {
  if (key === "__proto__") {
    Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    record[key] = value;
  }
}

/** Maps each value. A key whose result is undefined is left out. */
export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  convert: (value: T, key: string) => U | undefined,
): Record<string, U> {
  const result: Record<string, U> = {};
  for (const key of Object.keys(record)) {
    const converted = convert(record[key] as T, key);
    if (converted !== undefined) setOwn(result, key, converted);
  }
  return result;
}

type Present<T> = { [K in keyof T]?: Exclude<T[K], undefined | ""> };

/** Leaves out what state and events leave out: unset fields, `false`, and empty texts, lists and maps. */
export function present<T extends object>(fields: T): Present<T> {
  return mapValues(fields as Record<string, unknown>, unlessEmpty) as Present<T>;
}

function unlessEmpty(value: unknown): unknown {
  return !value || (typeof value === "object" && (isList(value) ? value : Object.keys(value)).length === 0)
    ? undefined
    : value;
}
