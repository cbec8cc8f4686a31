// One tree for a provider's blocks, nested attributes and plain types.
import { isJsonObject, isList, type Json, PurlinError } from "@purlin/model";
import { camelCase, Names } from "./names.js";

export type Type =
  | { readonly kind: "string" | "number" | "bool" }
  | { readonly kind: "dynamic" }
  | CollectionType
  | { readonly kind: "tuple"; readonly elements: readonly Type[] }
  | ObjectType;

export interface CollectionType {
  readonly kind: "list" | "set" | "map";
  readonly element: Type;
}

export interface ObjectType {
  readonly kind: "object";
  readonly fields: readonly Field[];
  /** True for a block or a nested attribute, whose fields have their own flags. False for a plain object type. */
  readonly hasSchema: boolean;
}

export interface Field {
  /** The name in Terraform. */
  readonly name: string;
  /** The name in programs. */
  readonly property: string;
  readonly type: Type;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  /** It is sent with the configuration, and is null in plans and states. */
  readonly writeOnly?: boolean;
  readonly deprecated?: boolean;
  readonly description?: string;
  readonly block?: BlockRules;
}

export interface BlockRules {
  readonly minItems: number;
  /** 0 means no limit. */
  readonly maxItems: number;
  /** A single block that is never null. If it is left out, it is an object with nothing set. */
  readonly isGroup: boolean;
}

export const DYNAMIC: Type = { kind: "dynamic" };
/** The deepest published schemas have about 40 levels. */
const MAX_TYPE_DEPTH = 200;

export function checkTypeDepth(depth: number): void {
  if (depth > MAX_TYPE_DEPTH)
    throw new PurlinError("VALUE_TOO_DEEP", `a type is nested more than ${MAX_TYPE_DEPTH} levels deep`);
}

export function isSettable({ required, optional }: Field): boolean {
  return required === true || optional === true;
}

/** Parses a type in Terraform's JSON notation. `keepsNames` is for dynamic values, whose keys are the user's. */
export function parseType(notation: Json, keepsNames: boolean, depth = 0): Type {
  checkTypeDepth(depth);
  if (notation === "string" || notation === "number" || notation === "bool") return { kind: notation };
  if (notation === "dynamic") return DYNAMIC;
  const [kind, detail = null] = isList(notation) ? notation : [];
  const parse = (inner: Json): Type => parseType(inner, keepsNames, depth + 1);
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: parse(detail) };
  if (kind === "tuple" && isList(detail)) return { kind, elements: detail.map(parse) };
  if (kind !== "object" || !isJsonObject(detail))
    throw new PurlinError("PROVIDER_BAD_REPLY", `${JSON.stringify(notation)} is not a type of Terraform's`);
  const properties = new Names();
  const fields = Object.keys(detail)
    .sort()
    .map((name) => ({
      name,
      property: keepsNames ? name : properties.claim(camelCase(name), name),
      type: parse(detail[name] ?? null),
      optional: true,
    }));
  return { kind, fields, hasSchema: false };
}
