// The values of a running program.
import type { Range } from "@purlin/hcl";
import type { Archive, Asset, ByteString } from "@purlin/model";

export type Value = Data | Output | ResourceHandle | Value[] | Map<string, Value>;
type Data = null | boolean | number | string | Asset | Archive | ByteString;

export interface Settled {
  /** The value, with no outputs left in it. Undefined if it is unknown. */
  readonly value: Value | undefined;
  readonly isSecret: boolean;
  /** The URNs of the resources that it depends on. */
  readonly dependencies: readonly string[];
  /** The members of a map, if the engine has said of each what it depends on and whether it is secret. */
  readonly members?: ReadonlyMap<string, Settled>;
}

export class Output {
  /** Whether something has awaited it, and is therefore responsible for reporting its failure. */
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
  /** Undefined for a component, and empty if it is not known yet. */
  readonly id: string | undefined;
}

export class ResourceHandle {
  /** The children of a component of this program. Depending on such a component means depending on its children. */
  children: ResourceHandle[] | undefined;

  constructor(
    readonly type: string,
    readonly name: string,
    /** Resolves even if the resource has failed, since it still has a URN. */
    readonly identity: Promise<Identity>,
    readonly member: (name: string) => Value,
    /** The provider for its method calls, and for its children of the same package. */
    readonly provider?: ResourceHandle,
  ) {
    identity.catch(() => undefined);
  }
}

/** An error in the user's program. The message never includes a value, since that may be a secret. */
export class ProgramError extends Error {
  constructor(
    readonly range: Range,
    message: string,
    readonly hint?: string,
  ) {
    super(message);
  }
}

export function known(value: Value): Settled {
  return { value, isSecret: false, dependencies: [] };
}

/** Returns `value` with the dependencies of all `parts`. It is secret if any part is. */
export function combine(value: Value | undefined, parts: readonly Settled[]): Settled {
  const dependencies = [...new Set(parts.flatMap((part) => part.dependencies))];
  return { value, isSecret: parts.some((part) => part.isSecret), dependencies };
}

/** Waits for every output in a value. */
export async function settle(value: Value): Promise<Settled> {
  if (value instanceof Output) return value.settled();
  if (!Array.isArray(value) && !(value instanceof Map)) return known(value);
  const parts = await Promise.all([...value.values()].map(settle));
  const values = parts.map((part) => part.value);
  if (!values.every((each) => each !== undefined)) return combine(undefined, parts);
  return combine(
    Array.isArray(value) ? values : new Map([...value.keys()].map((key, at) => [key, values[at] ?? null])),
    parts,
  );
}

/** Returns a secret output of a value. Null stays plain, since it stands for an input that is not set. */
export function asSecret(value: Value): Output {
  return new Output(settle(value).then((settled) => ({ ...settled, isSecret: settled.value !== null })));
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
  throw new ProgramError(range, value === null ? "this is null, and a string is needed" : "this is not a string");
}

export function toNumber(value: Value | undefined, range: Range): number {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  if (typeof number === "number" && Number.isFinite(number)) return number;
  throw new ProgramError(range, "this is not a number");
}

export function toBool(value: Value | undefined, range: Range): boolean {
  if (typeof value === "boolean") return value;
  if (value === "true" || value === "1") return true;
  if (value === "false" || value === "0") return false;
  throw new ProgramError(range, "this is neither true nor false");
}

export function toList(value: Value | undefined, range: Range): Value[] {
  if (Array.isArray(value)) return value;
  throw new ProgramError(range, "this is not a list");
}

export function toMap(value: Value | undefined, range: Range): Map<string, Value> {
  if (value instanceof Map) return value;
  throw new ProgramError(range, "this is not a map");
}

export function toResource(value: Value | undefined, range: Range): ResourceHandle {
  if (value instanceof ResourceHandle) return value;
  throw new ProgramError(range, "this is not a resource");
}

export function entriesOf(value: Value | undefined, range: Range): (readonly [string | number, Value])[] {
  if (Array.isArray(value)) return [...value.entries()];
  if (value instanceof Map) return [...value].sort(([a], [b]) => (a < b ? -1 : 1));
  throw new ProgramError(range, "this is neither a list nor a map");
}
