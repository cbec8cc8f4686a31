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
  /** Its fields say for themselves whether they are required or computed. Those of a plain type do not. */
  readonly hasSchema: boolean;
}

export interface Field {
  /** Terraform's. */
  readonly name: string;
  /** Ours. */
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
  /** 0 is no limit. */
  readonly maxItems: number;
  /** A single block that is never null: left out, it is there with nothing set. */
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

/** The type of the one item of a block that cannot repeat, which programs see without its list. */
export function singleItemOf({ block, type }: Field): Type | undefined {
  return block?.maxItems === 1 && (type.kind === "list" || type.kind === "set") ? type.element : undefined;
}

/** Reads Terraform's JSON notation. The type of a dynamic value keeps its names, since they are the user's keys. */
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
