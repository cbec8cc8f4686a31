import type { EnumType, ObjectType, PackageFunction, Resource } from "@purlin/schema";
import type { Program } from "./program.js";

/** `isPlain` marks a place, in a schema, that takes no output. */
export type Type = { readonly isPlain?: boolean } &
  /** `dynamic` is known only when the program runs. It never hides an output. */
  (
    | { readonly kind: "dynamic" | "null" | "bool" | "int" | "number" | "asset" | "archive" | "hook" }
    /** `role` marks a resource's `id` and `urn`, for which some languages have types. */
    | { readonly kind: "string"; readonly role?: "id" | "urn" }
    | { readonly kind: "list" | "map"; readonly element: Type }
    /** It may be null. The element is neither optional nor an output. */
    | { readonly kind: "optional"; readonly element: Type }
    /** A value of this type really is an `Output`. The element holds no output. */
    | { readonly kind: "output"; readonly element: Type }
    | { readonly kind: "tuple"; readonly items: readonly Type[] }
    | {
        readonly kind: "object";
        /** By the names on the wire. Those of a schema are bound on demand, and may lead back to this type. */
        readonly properties: ReadonlyMap<string, Type>;
        /** The SDK has a type for it: one that is named, or the arguments or the result of a function. */
        readonly schema?: ObjectType | PackageFunction;
      }
    | { readonly kind: "enum"; readonly schema: EnumType }
    | { readonly kind: "union"; readonly members: readonly Type[] }
    /** Without a schema it is any resource. */
    | { readonly kind: "resource"; readonly schema: Resource | undefined }
    | { readonly kind: "component"; readonly program: Program }
  );
