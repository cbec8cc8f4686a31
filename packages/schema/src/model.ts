// A schema with its references resolved.
import type { JsonObject } from "@purlin/model";
import type { Package } from "./package.js";

export type Primitive = "string" | "integer" | "number" | "boolean";
export type Scalar = string | number | boolean;

/** A `plain` value has to be known when the program runs, so it cannot be an output. */
export type Type = { readonly plain: boolean } & (
  | { readonly kind: Primitive | "any" | "asset" | "archive" }
  | { readonly kind: "array" | "map"; readonly element: Type }
  | { readonly kind: "union"; readonly members: readonly Type[]; readonly discriminator: string | undefined }
  | { readonly kind: "object"; readonly definition: ObjectType }
  | { readonly kind: "enum"; readonly definition: EnumType }
  | { readonly kind: "resource"; readonly definition: Resource }
);

export interface Documented {
  readonly description: string | undefined;
  readonly deprecation: string | undefined;
}

/** Something that has a token. */
export interface Member extends Documented {
  readonly package: Package;
  readonly token: string;
  /** Empty for the root. */
  readonly module: string;
  readonly name: string;
  /** Options, by language. */
  readonly language: JsonObject;
}

export interface Property extends Documented {
  /** As it is on the wire. */
  readonly name: string;
  readonly type: Type;
  readonly required: boolean;
  readonly secret: boolean;
  readonly constant: Scalar | undefined;
  /** The first of the variables that is set wins over the value. */
  readonly default: { readonly value: Scalar | undefined; readonly environment: readonly string[] } | undefined;
  /** The SDK asks for a replacement when it changes. */
  readonly replaceOnChanges: boolean;
  /** The provider does that by itself. */
  readonly willReplaceOnChanges: boolean;
}

export interface ObjectType extends Member {
  readonly kind: "object";
  readonly properties: readonly Property[];
}

export interface EnumValue extends Documented {
  readonly name: string | undefined;
  readonly value: Scalar;
}

export interface EnumType extends Member {
  readonly kind: "enum";
  readonly primitive: Primitive;
  readonly values: readonly EnumValue[];
}

export interface Resource extends Member {
  readonly kind: "custom" | "component" | "provider";
  readonly inputs: readonly Property[];
  readonly outputs: readonly Property[];
  /** What a lookup by ID may be given. */
  readonly state: readonly Property[] | undefined;
  /** The tokens that it has had before. */
  readonly aliases: readonly string[];
  readonly methods: readonly { readonly name: string; readonly function: PackageFunction }[];
}

export interface PackageFunction extends Member {
  readonly kind: "function";
  /** Without a method's `__self__`. */
  readonly inputs: readonly Property[];
  /** The inputs are separate arguments, in their order. */
  readonly isPositional: boolean;
  /** At most one of these two is set: the properties of its own result, or a type. */
  readonly outputs: readonly Property[] | undefined;
  readonly returns: Type | undefined;
  /** A method that gives its result, and not an output of it. */
  readonly isPlain: boolean;
  /** A function that can be called only in the form that gives an output. */
  readonly isOutputOnly: boolean;
}

export interface Problem {
  /** A `dangling` reference is an error to a check, and opaque to an SDK. */
  readonly severity: "error" | "dangling" | "warning";
  /** A JSON pointer, with `#` in front. */
  readonly pointer: string;
  readonly message: string;
}
