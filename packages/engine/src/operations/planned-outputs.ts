import {
  containsUnknowns,
  type Deployment,
  encryptSecrets,
  getOwn,
  type PlannedOutputs,
  type PropertyValue,
  type SecretsProvider,
  stackUrn,
  toStoredProperties,
  valuesEqual,
} from "@purlin/model";
import type { Ports } from "../context/ports.js";
import type { Run } from "../run/run.js";

/** The stack's outputs at the end of a preview, and why each changes. `base` is the state at its start. */
export async function describePlannedOutputs(
  { ledger, reporter, settings }: Pick<Run, "ledger" | "reporter" | "settings">,
  base: Deployment<PropertyValue>,
  { journal }: Pick<Ports, "journal">,
): Promise<PlannedOutputs> {
  const root = stackUrn(settings.stack.project, settings.stack.stack);
  const olds = base.resources?.find(({ urn }) => urn === root)?.outputs ?? {};
  const news = ledger.snapshot().resources?.find(({ urn }) => urn === root)?.outputs ?? {};
  const findCauses = reporter.explainer.causesOfOutputs();
  const causes = Object.keys({ ...olds, ...news }).flatMap((name) => {
    const [before = null, after = null] = [getOwn(olds, name), getOwn(news, name)];
    return containsUnknowns(after) || !valuesEqual(before, after)
      ? [[name, findCauses({ before, after })] as const]
      : [];
  });
  return {
    outputs: await encryptSecrets(toStoredProperties(news), journal.encrypt),
    secretsProvider: settings.secretsProviderJson
      ? (JSON.parse(settings.secretsProviderJson) as SecretsProvider)
      : undefined,
    causes: Object.fromEntries(causes),
  };
}
