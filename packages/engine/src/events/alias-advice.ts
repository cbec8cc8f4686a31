import { getOwn, parseUrn, STACK_TYPE } from "@purlin/model";
import type { Rename } from "./renames.js";

interface Syntax {
  option(fields: string): string;
  name(literal: string): string;
  parent(literal: string): string;
  readonly noParent: string;
}

const SYNTAXES: Readonly<Record<string, Syntax>> = {
  nodejs: {
    option: (fields) => `aliases: [{ ${fields} }]`,
    name: (literal) => `name: ${literal}`,
    parent: (literal) => `parent: ${literal}`,
    noParent: "parent: pulumi.rootStackResource",
  },
  python: {
    option: (fields) => `aliases=[pulumi.Alias(${fields})]`,
    name: (literal) => `name=${literal}`,
    parent: (literal) => `parent=${literal}`,
    noParent: "parent=pulumi.ROOT_STACK_RESOURCE",
  },
  go: {
    option: (fields) => `pulumi.Aliases([]pulumi.Alias{{${fields}}})`,
    name: (literal) => `Name: pulumi.String(${literal})`,
    parent: (literal) => `ParentURN: pulumi.URN(${literal})`,
    noParent: "NoParent: pulumi.Bool(true)",
  },
};

/** A JSON string is a literal in each of these languages. Any other gets the URN, which all of them take. */
export function adviseOnAlias({ old, next }: Rename, runtime: string): { message: string; hint: string } {
  const before = parseUrn(old.urn);
  const after = parseUrn(next.urn);
  const isRenamed = before.name !== after.name;
  const isMoved = before.qualifiedType !== after.qualifiedType;
  const syntax = getOwn(SYNTAXES, runtime);
  const parent =
    old.parent && parseUrn(old.parent).type !== STACK_TYPE
      ? syntax?.parent(JSON.stringify(old.parent))
      : syntax?.noParent;
  const fields = [isRenamed && syntax?.name(JSON.stringify(before.name)), isMoved && parent].filter(Boolean).join(", ");
  const change = [isRenamed && "renamed", isMoved && "moved"].filter(Boolean).join(" and ");
  return {
    message: `it looks like ${JSON.stringify(before.name)}, ${change}. As it is, that one is deleted and this one created`,
    hint: `To keep it, give it this option: ${syntax?.option(fields) ?? `aliases: [${JSON.stringify(old.urn)}]`}`,
  };
}
