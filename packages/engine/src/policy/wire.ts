// A resource as a policy sees it.
import { mapValues, parseUrn, type PropertyMap, type ResourceState } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import { AnalyzerResource } from "@purlin/protocol/pulumi/analyzer";
import { withoutInternal } from "../providers/package-spec.js";

export interface Subject {
  readonly state: ResourceState;
  readonly provider: ResourceState | undefined;
  readonly aliases?: readonly string[] | undefined;
  readonly deleteBeforeReplace?: boolean | undefined;
}

const FEATURES = { secrets: true, unknowns: true, references: false, outputs: false, byteStrings: false };

export function describeForPolicy(
  { state, provider, aliases, deleteBeforeReplace }: Subject,
  properties: PropertyMap | undefined,
): AnalyzerResource {
  const identify = ({ urn, type }: ResourceState, values: PropertyMap | undefined): Partial<AnalyzerResource> => ({
    urn,
    type,
    name: parseUrn(urn).name,
    properties: toWireProperties(withoutInternal(values), FEATURES),
  });
  const { parent, protect, customTimeouts } = state;
  return AnalyzerResource.fromPartial({
    ...identify(state, properties),
    provider: provider && identify(provider, provider.inputs),
    parent,
    dependencies: [...(state.dependencies ?? [])],
    propertyDependencies: mapValues(state.propertyDependencies ?? {}, (urns) => ({ urns: [...(urns ?? [])] })),
    options: {
      parent,
      protect,
      deleteBeforeReplace,
      customTimeouts: customTimeouts ?? {},
      deleteBeforeReplaceDefined: deleteBeforeReplace !== undefined,
      ignoreChanges: [...(state.ignoreChanges ?? [])],
      additionalSecretOutputs: [...(state.additionalSecretOutputs ?? [])],
      aliases: [...(aliases ?? [])],
    },
  });
}

/** Whether a pack has sent back a value as it was sent. */
export function wireForm(values: PropertyMap): Record<string, unknown> {
  return toWireProperties(values, FEATURES);
}
