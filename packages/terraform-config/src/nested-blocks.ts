// How a stack holds a provider's nested blocks.

/** What the rule needs of a field in a provider's schema. A `maxItems` of 0 means no limit. */
interface Field<Type> {
  readonly block?: { readonly maxItems: number };
  readonly type: Type;
}

/** Returns the type of a block that cannot repeat. Terraform has a list of it, and a stack has the object itself. */
export function singleItemOf<Type extends { readonly kind: string; readonly element?: Type }>({
  block,
  type,
}: Field<Type>): Type | undefined {
  return block?.maxItems === 1 && (type.kind === "list" || type.kind === "set") ? type.element : undefined;
}
