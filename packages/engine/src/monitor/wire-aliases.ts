import { asUrn, type Urn } from "@purlin/model";
import type { Metadata } from "@purlin/protocol";
import type { Alias, Alias_Spec } from "@purlin/protocol/pulumi/alias";
import type { RegisterResourceRequest } from "@purlin/protocol/pulumi/resource";
import type { AliasSpec } from "../decide/aliases.js";

/** All the aliases of a request, in their present form. */
export function normalizeAliases(request: RegisterResourceRequest, metadata: Metadata): Alias[] {
  const runtime = metadata["pulumi-runtime"];
  const isNode = runtime ? runtime === "nodejs" : (metadata["user-agent"] ?? "").includes("grpc-node-js/");
  const repair = ({ alias }: Alias): Alias =>
    alias?.$case === "spec"
      ? { alias: { $case: "spec", value: { ...alias.value, parent: repairParent(alias.value.parent) } } }
      : { alias };
  return [
    ...request.aliasURNs.map((value): Alias => ({ alias: { $case: "urn", value } })),
    ...(isNode && !request.aliasSpecs ? request.aliases.map(repair) : request.aliases),
  ];
}

/** Old Node SDKs have "no parent" and "the same parent" the wrong way round. */
function repairParent(parent: Alias_Spec["parent"]): Alias_Spec["parent"] {
  if (parent?.$case === "parentUrn" && parent.value !== "") return parent;
  return parent?.value === true ? undefined : { $case: "noParent", value: true };
}

/** Spells out that an alias which names no parent means the resource's own. */
export function withParent({ alias }: Alias, parent: string): Alias {
  if (alias?.$case !== "spec" || alias.value.parent?.value || !parent) return { alias };
  return { alias: { $case: "spec", value: { ...alias.value, parent: { $case: "parentUrn", value: parent } } } };
}

export function fromWireAliases(aliases: readonly Alias[]): (Urn | AliasSpec)[] {
  return aliases.flatMap(({ alias }): (Urn | AliasSpec)[] => {
    if (!alias) return [];
    if (alias.$case === "urn") return [asUrn(alias.value)];
    const { parent, ...names } = alias.value;
    if (parent?.value === true) return [{ ...names, parent: null }];
    return [{ ...names, parent: parent?.value ? asUrn(parent.value) : undefined }];
  });
}
