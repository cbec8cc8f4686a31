import type { EnumType, ObjectType, PackageFunction, Resource } from "@purlin/schema";

/** What the users of a component know about it. The object is the component's `Program`. */
export interface ComponentInterface {
  /** The types of its outputs, by name and in the order of its nodes. */
  readonly outputs: ReadonlyMap<string, Type>;
  /** The outputs that callers get as they are. Each of the others is wrapped in an `Output`. */
  readonly plainOutputs: ReadonlySet<string>;
  /** The outputs that are known to be secret, or to hold a secret. */
  readonly secretOutputs: ReadonlySet<string>;
}

/** The type of a PCL value. `isPlain` marks a schema's input that does not accept outputs. */
export type Type = { readonly isPlain?: boolean } &
  /** `dynamic` is known only at run time. A dynamic value never contains an output. */
  (
    | { readonly kind: "dynamic" | "null" | "bool" | "int" | "number" | "asset" | "archive" | "hook" }
    /** `role` marks a resource's `id` and `urn`, for which some languages have types. */
    | { readonly kind: "string"; readonly role?: "id" | "urn" }
    | { readonly kind: "list" | "map"; readonly element: Type }
    /** A value that may be null. The element is neither optional nor an output. */
    | { readonly kind: "optional"; readonly element: Type }
    /**
     * A value of this type is always an `Output` at run time. The element contains no outputs. With `hasParts`, it may
     * have been made from a collection with outputs inside, whose keys can be known while the whole is not.
     */
    | { readonly kind: "output"; readonly element: Type; readonly hasParts?: true }
    | { readonly kind: "tuple"; readonly items: readonly Type[] }
    | {
        readonly kind: "object";
        /** The properties by wire name. Those from a schema are bound on demand, and may refer back to this type. */
        readonly properties: ReadonlyMap<string, Type>;
        /** Set if the SDK has a type for it: a named object type, or the result of a function. */
        readonly schema?: ObjectType | PackageFunction;
      }
    | { readonly kind: "enum"; readonly schema: EnumType }
    | { readonly kind: "union"; readonly members: readonly Type[] }
    /** Without a schema, it stands for any resource. */
    | { readonly kind: "resource"; readonly schema: Resource | undefined }
    | { readonly kind: "component"; readonly program: ComponentInterface }
  );
