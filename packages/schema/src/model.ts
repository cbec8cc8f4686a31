// A schema with its references resolved.
import type { JsonObject } from "@purlin/model";
import type { PackageSpec, Scalar } from "./spec.js";

export type Primitive = "string" | "integer" | "number" | "boolean";

/** A `plain` value must be known when the program runs, so it cannot be an output. */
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

/** A type, resource or function of a package, identified by its token. */
export interface Member extends Documented {
  readonly package: Package;
  readonly token: string;
  /** The module's path. Empty for the root module. */
  readonly module: string;
  readonly name: string;
  /** Options for emitters, by language. */
  readonly language: JsonObject;
}

export interface Property extends Documented {
  /** The name on the wire. */
  readonly name: string;
  readonly type: Type;
  readonly required: boolean;
  readonly secret: boolean;
  readonly constant: Scalar | undefined;
  /** The default. The first environment variable that is set takes precedence over `value`. */
  readonly default: { readonly value: Scalar | undefined; readonly environment: readonly string[] } | undefined;
  /** Whether the SDK asks for a replacement when the property changes. */
  readonly replaceOnChanges: boolean;
  /** Whether the provider replaces the resource when the property changes. This is only documentation. */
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
  /** The properties that a lookup by ID accepts. */
  readonly state: readonly Property[] | undefined;
  /** The resource's former tokens. */
  readonly aliases: readonly string[];
  readonly methods: readonly { readonly name: string; readonly function: PackageFunction }[];
}

export interface PackageFunction extends Member {
  readonly kind: "function";
  /** The inputs, without a method's `__self__`. */
  readonly inputs: readonly Property[];
  /** Whether the inputs are separate arguments, in the order of `inputs`. */
  readonly isPositional: boolean;
  /** The result is an inline object with `outputs`, or the type `returns`. At most one of the two is set. */
  readonly outputs: readonly Property[] | undefined;
  readonly returns: Type | undefined;
  /** Whether a method returns its result directly, and not as an output. */
  readonly isPlain: boolean;
  /** Whether a function has only the form that returns an output. */
  readonly isOutputOnly: boolean;
}

export interface Problem {
  /**
   * `dangling` is a reference to an undefined type. It fails `schema check`, but an SDK just leaves the value untyped.
   */
  readonly severity: "error" | "dangling" | "warning";
  /** A JSON pointer, with `#` in front. */
  readonly pointer: string;
  readonly message: string;
}

/** Finds a package that a schema refers to. Returns undefined if it is not available. */
export type Externals = (name: string, version: string) => Package | undefined;

/** A bound schema. Its lists are sorted by token, and overlays are left out everywhere. */
export interface Package {
  readonly spec: PackageSpec;
  readonly name: string;
  /** Without a leading `v`. */
  readonly version: string | undefined;
  /** The problems of the parts that have been bound so far. */
  readonly problems: readonly Problem[];
  readonly external: Externals;
  type(token: string): ObjectType | EnumType | undefined;
  resource(token: string): Resource | undefined;
  function(token: string): PackageFunction | undefined;
  provider(): Resource;
  config(): readonly Property[];
  types(): readonly (ObjectType | EnumType)[];
  /** The provider comes first, unless the package is an extension, which has none. */
  resources(): readonly Resource[];
  /** The functions that are not methods of a resource. */
  functions(): readonly PackageFunction[];
  /** Returns the schema's options for one language. */
  options(language: string): JsonObject;
  /** Returns the module that the middle part of a token names, by `meta.moduleFormat`. */
  moduleOf(part: string): string;
  /** Records a problem. It returns undefined, so that a binder can write `report(…) ?? fallback`. */
  report(severity: Problem["severity"], pointer: string, message: string): undefined;
}
