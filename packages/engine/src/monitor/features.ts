import { type Environment, isEnabled } from "@purlin/plugin-kit";
import { ResourceMonitorFeature as Feature } from "@purlin/protocol/pulumi/resource";

/** By the IDs that old SDKs probe for. */
export const FEATURES_BY_ID: ReadonlyMap<string, Feature> = new Map([
  ["secrets", Feature.RESOURCE_MONITOR_FEATURE_SECRETS],
  ["resourceReferences", Feature.RESOURCE_MONITOR_FEATURE_RESOURCE_REFERENCES],
  ["outputValues", Feature.RESOURCE_MONITOR_FEATURE_OUTPUT_VALUES],
  ["aliasSpecs", Feature.RESOURCE_MONITOR_FEATURE_ALIAS_SPECS],
  ["replacementTrigger", Feature.RESOURCE_MONITOR_FEATURE_REPLACEMENT_TRIGGER],
  ["deletedWith", Feature.RESOURCE_MONITOR_FEATURE_DELETED_WITH],
  ["replaceWith", Feature.RESOURCE_MONITOR_FEATURE_REPLACE_WITH],
  ["transforms", Feature.RESOURCE_MONITOR_FEATURE_TRANSFORMS],
  ["invokeTransforms", Feature.RESOURCE_MONITOR_FEATURE_INVOKE_TRANSFORMS],
  ["parameterization", Feature.RESOURCE_MONITOR_FEATURE_PARAMETERIZATION],
  ["resourceHooks", Feature.RESOURCE_MONITOR_FEATURE_RESOURCE_HOOKS],
  ["errorHooks", Feature.RESOURCE_MONITOR_FEATURE_ERROR_HOOKS],
  ["sendsOptionsToHooks", Feature.RESOURCE_MONITOR_FEATURE_SENDS_OPTIONS_TO_HOOKS],
]);

const FEATURES: readonly Feature[] = [
  ...FEATURES_BY_ID.values(),
  Feature.RESOURCE_MONITOR_FEATURE_BYTE_STRING,
  Feature.RESOURCE_MONITOR_FEATURE_INVOKE_DEPENDS_ON,
  Feature.RESOURCE_MONITOR_FEATURE_INVOKE_PARENT,
  Feature.RESOURCE_MONITOR_FEATURE_STATE_MIGRATIONS,
];

const SWITCHES: ReadonlyMap<Feature, string> = new Map([
  [Feature.RESOURCE_MONITOR_FEATURE_RESOURCE_REFERENCES, "PULUMI_DISABLE_RESOURCE_REFERENCES"],
  [Feature.RESOURCE_MONITOR_FEATURE_OUTPUT_VALUES, "PULUMI_DISABLE_OUTPUT_VALUES"],
]);

export function offeredFeatures(env: Environment): Feature[] {
  return FEATURES.filter((feature) => !isEnabled(env, SWITCHES.get(feature) ?? ""));
}
