// The values of a running program.
import type { Range } from "@purlin/hcl";
import type { Archive, Asset, ByteString } from "@purlin/model";

export type Value = Data | Output | ResourceHandle | Value[] | Map<string, Value>;
type Data = null | boolean | number | string | Asset | Archive | ByteString;

export interface Settled {
  /** Undefined while it is unknown. There is no output in it. */
  readonly value: Value | undefined;
  readonly isSecret: boolean;
  /** URNs. */
  readonly dependencies: readonly string[];
}

export class Output {
  /** Something waits for it, and so answers for its failure. */
  isAwaited = false;
  readonly #settled: Promise<Settled>;

  constructor(settled: Promise<Settled>) {
    this.#settled = settled;
    settled.catch(() => undefined);
  }

  settled(): Promise<Settled> {
    this.isAwaited = true;
    return this.#settled;
  }
}

export interface Identity {
  readonly urn: string;
  /** Undefined for a component, and empty while it is unknown. */
  readonly id: string | undefined;
}

export class ResourceHandle {
  /** Set for a component of this program, on which nothing can depend but through what is in it. */
  children: ResourceHandle[] | undefined;

  constructor(
    readonly type: string,
    readonly name: string,
    /** A resource that has failed still has its URN. */
    readonly identity: Promise<Identity>,
    readonly member: (name: string) => Output,
    /** What its methods are called with. */
    readonly provider?: ResourceHandle,
  ) {
    identity.catch(() => undefined);
  }
}

/** A mistake of the program. Its message never has a value in it, since that may be a secret. */
export class ProgramError extends Error {
  constructor(
    readonly range: Range,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

/** The engine has reported it. */
export class ResourceFailure extends Error {}

export function known(value: Value): Settled {
  return { value, isSecret: false, dependencies: [] };
}

/** With the marks of all the parts. */
export function merged(value: Value | undefined, parts: readonly Settled[]): Settled {
  const dependencies = [...new Set(parts.flatMap((part) => part.dependencies))];
  return { value, isSecret: parts.some((part) => part.isSecret), dependencies };
}

/** Waits for every output in it. */
export async function settle(value: Value): Promise<Settled> {
  if (value instanceof Output) return value.settled();
  if (!Array.isArray(value) && !(value instanceof Map)) return known(value);
  const parts = await Promise.all([...value.values()].map(settle));
  const values = parts.map((part) => part.value);
  if (!values.every((each) => each !== undefined)) return merged(undefined, parts);
  return merged(
    Array.isArray(value) ? values : new Map([...value.keys()].map((key, at) => [key, values[at] ?? null])),
    parts,
  );
}

export function areEqual(a: Value | undefined, b: Value | undefined): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => areEqual(item, b[at]));
  if (a instanceof Map && b instanceof Map)
    return a.size === b.size && [...a].every(([key, item]) => areEqual(item, b.get(key)));
  return a === b;
}

export function toText(value: Value | undefined, range: Range): string {
  if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") return String(value);
  throw new ProgramError(range, `this is ${value === null ? "null" : "no string"}, and a string is needed`);
}

export function toNumber(value: Value | undefined, range: Range): number {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  if (typeof number === "number" && Number.isFinite(number)) return number;
  throw new ProgramError(range, "this is no number");
}

export function toBool(value: Value | undefined, range: Range): boolean {
  if (typeof value === "boolean") return value;
  if (value === "true" || value === "false") return value === "true";
  throw new ProgramError(range, "this is neither true nor false");
}

export function toList(value: Value | undefined, range: Range): Value[] {
  if (Array.isArray(value)) return value;
  throw new ProgramError(range, "this is no list");
}

export function toMap(value: Value | undefined, range: Range): Map<string, Value> {
  if (value instanceof Map) return value;
  throw new ProgramError(range, "this is no map");
}

export function toResource(value: Value | undefined, range: Range): ResourceHandle {
  if (value instanceof ResourceHandle) return value;
  throw new ProgramError(range, "this is no resource");
}

export function entriesOf(value: Value | undefined, range: Range): (readonly [string | number, Value])[] {
  if (Array.isArray(value)) return [...value.entries()];
  if (value instanceof Map) return [...value].sort(([a], [b]) => (a < b ? -1 : 1));
  throw new ProgramError(range, "this is neither a list nor a map");
}
