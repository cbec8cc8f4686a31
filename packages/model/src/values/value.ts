import { PurlinError } from "../error.js";
import type { Urn } from "../urn.js";

/** An input or output of a resource. Values are immutable. */
export type PropertyValue = null | boolean | number | string | PropertyList | PropertyMap | SpecialValue;

export type PropertyList = readonly PropertyValue[];

/** Keys are the user's, so read and write them with `getOwn` and `setOwn`. */
export interface PropertyMap {
  readonly [key: string]: PropertyValue;
}

export type SpecialValue = Secret | Unknown | OutputValue | Asset | Archive | ResourceReference | ByteString;

/** Being a class keeps these apart from any map that a user can write. */
abstract class Special {
  declare private readonly special: true;
}

export class Secret extends Special {
  readonly kind = "secret";
  readonly #value: PropertyValue;

  constructor(value: PropertyValue) {
    super();
    this.#value = value;
  }

  /** Behind a getter, so that logging or serializing a secret by mistake shows nothing. */
  get value(): PropertyValue {
    return this.#value;
  }
}

export type UnknownType = "string" | "bool" | "number" | "array" | "object" | "asset" | "archive";

/** A value that only a real update can produce. */
export class Unknown extends Special {
  readonly kind = "unknown";

  constructor(readonly type: UnknownType = "string") {
    super();
  }
}

/** A value with the resources that it came from, as components and methods exchange them. */
export class OutputValue extends Special {
  readonly kind = "output";

  constructor(
    /** Undefined while unknown. */
    readonly value: PropertyValue | undefined,
    readonly secret: boolean,
    readonly dependencies: readonly Urn[],
  ) {
    super();
  }

  /** The same value without its dependencies. */
  lowered(): PropertyValue {
    const value = this.value === undefined ? new Unknown() : this.value;
    return this.secret && !(value instanceof Secret) ? new Secret(value) : value;
  }
}

/** With no source at all, an asset is the empty text. */
export interface AssetSource {
  readonly text?: string;
  readonly path?: string;
  readonly uri?: string;
}

export class Asset extends Special {
  readonly kind = "asset";

  constructor(
    readonly source: AssetSource,
    readonly hash?: string,
  ) {
    super();
  }
}

export interface ArchiveSource {
  readonly assets?: Readonly<Record<string, Asset | Archive>>;
  readonly path?: string;
  readonly uri?: string;
}

export class Archive extends Special {
  readonly kind = "archive";

  constructor(
    readonly source: ArchiveSource,
    readonly hash?: string,
  ) {
    super();
  }
}

export class ResourceReference extends Special {
  readonly kind = "reference";

  constructor(
    readonly urn: Urn,
    /** Undefined for a component, and empty while unknown. */
    readonly id: string | undefined,
    readonly packageVersion: string = "",
  ) {
    super();
  }
}

/** A string that is not valid UTF-8. */
export class ByteString extends Special {
  readonly kind = "bytes";

  constructor(readonly base64: string) {
    super();
  }
}

export function isSpecialValue(value: PropertyValue | undefined): value is SpecialValue {
  return value instanceof Special;
}

export function isPropertyMap(value: PropertyValue | undefined): value is PropertyMap {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Special);
}

/** Far above real use (Kubernetes definitions reach about 50), and far below what overflows the stack. */
export const MAX_VALUE_DEPTH = 512;

export function checkValueDepth(depth: number): void {
  if (depth <= MAX_VALUE_DEPTH) return;
  throw new PurlinError("VALUE_TOO_DEEP", `a value is nested more than ${MAX_VALUE_DEPTH} levels deep`, {
    hint: "Flatten the value, or pass it as a JSON string.",
  });
}
