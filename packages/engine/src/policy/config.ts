// What each policy of a pack is set to.
import { getOwn, isJsonObject, type JsonObject, mapValues } from "@purlin/model";
import { type AnalyzerInfo, EnforcementLevel, type PolicyConfig } from "@purlin/protocol/pulumi/analyzer";

const ALL = "all";
const LEVELS: Readonly<Record<string, EnforcementLevel>> = {
  advisory: EnforcementLevel.ADVISORY,
  mandatory: EnforcementLevel.MANDATORY,
  disabled: EnforcementLevel.DISABLED,
  remediate: EnforcementLevel.REMEDIATE,
};

type Layer = Readonly<Record<string, Partial<PolicyConfig>>>;

/** The defaults of each policy, under what the pack's code sets, under the user's file. In each, a name beats `all`. */
export function settlePolicyConfig(
  { policies, initialConfig }: AnalyzerInfo,
  file: JsonObject,
): Record<string, PolicyConfig> {
  const fromFile: Layer = mapValues(file, (entry) => {
    const { enforcementLevel: level, ...properties } = isJsonObject(entry) ? entry : {};
    return { enforcementLevel: typeof level === "string" ? getOwn(LEVELS, level) : undefined, properties };
  });
  const settled = policies.map(({ name, enforcementLevel, configSchema }) => {
    const defaults = mapValues(configSchema?.properties ?? {}, (schema) =>
      isJsonObject(schema) ? schema.default : undefined,
    );
    const config = [initialConfig, fromFile].reduce<PolicyConfig>(
      (below, layer: Layer) => ({
        enforcementLevel:
          getOwn(layer, name)?.enforcementLevel ?? getOwn(layer, ALL)?.enforcementLevel ?? below.enforcementLevel,
        properties: { ...below.properties, ...getOwn(layer, name)?.properties },
      }),
      { enforcementLevel, properties: defaults },
    );
    return [name, config] as const;
  });
  return Object.fromEntries(settled);
}

export function unknownPoliciesIn(file: JsonObject, { policies }: AnalyzerInfo): string[] {
  return Object.keys(file).filter((key) => key !== ALL && !policies.some(({ name }) => name === key));
}

export async function assertValidPolicyConfig(
  info: AnalyzerInfo,
  config: Readonly<Record<string, PolicyConfig>>,
): Promise<void> {
  const settings = info.policies.flatMap(({ name: policy, configSchema: schema }) => {
    const { enforcementLevel, properties: values = {} } = getOwn(config, policy) ?? {};
    return schema && enforcementLevel !== EnforcementLevel.DISABLED ? { policy, schema, values } : [];
  });
  if (settings.length === 0) return;
  const { assertPolicySettings } = await import("@purlin/workspace");
  const hint =
    "Correct it in the file of --policy-pack-config, or for a required pack with `purlin policy enable --config`.";
  await assertPolicySettings(info.name, settings, hint);
}
