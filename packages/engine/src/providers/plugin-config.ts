import {
  containsUnknowns,
  type JsonObject,
  packageOf,
  parseUrn,
  type PropertyMap,
  type ResourceState,
} from "@purlin/model";
import { fromWireProperties, StatusCode, toWireProperties, type WireFeatures } from "@purlin/protocol";
import type { ProviderHandshakeResponse } from "@purlin/protocol/pulumi/provider";
import { NO_OPINION, type ProviderDiff } from "../decide/diff.js";
import { withSecretsFrom } from "../decide/secret-marks.js";
import { type Connection, statusOf } from "./connection.js";
import { isDynamicProvider } from "./environment.js";
import { withoutInternal } from "./package-spec.js";
import type { CheckArguments, Checked } from "./provider.js";
import { fromWireDiff } from "./wire-diff.js";

/** What a configured provider can do. */
export interface Abilities {
  readonly wire: WireFeatures;
  readonly previews: boolean;
  readonly autonaming: boolean;
}

const PLAIN: WireFeatures = { secrets: false, references: false, outputs: false, byteStrings: false, unknowns: true };

function plainConfig(config: PropertyMap | undefined): JsonObject {
  return toWireProperties(withoutInternal(config), PLAIN);
}

export async function checkConfig(connection: Connection, { urn, olds, news }: CheckArguments): Promise<Checked> {
  const { name, type } = parseUrn(urn);
  const response = await connection
    .call("CheckConfig", (client) =>
      client.checkConfig({ urn, name, type, olds: plainConfig(olds), news: plainConfig(news) }),
    )
    .catch((error: unknown) => unlessUnsupported(connection, error));
  if (!response?.inputs) return { inputs: news, failures: response?.failures ?? [] };
  return {
    inputs: withSecretsFrom({ urn, inputs: news }, fromWireProperties(response.inputs)),
    failures: response.failures,
  };
}

export async function diffConfig(
  connection: Connection,
  old: ResourceState,
  next: ResourceState,
): Promise<ProviderDiff> {
  const { urn, type, inputs, ignoreChanges = [] } = next;
  const configs = { olds: plainConfig(old.outputs), oldInputs: plainConfig(old.inputs), news: plainConfig(inputs) };
  const response = await connection
    .call("DiffConfig", (client) =>
      client.diffConfig({ urn, type, name: parseUrn(urn).name, ...configs, ignoreChanges: [...ignoreChanges] }),
    )
    .catch((error: unknown) => unlessUnsupported(connection, error));
  return response ? fromWireDiff(response) : NO_OPINION;
}

/** Gives nothing while part of the config is unknown, since the provider cannot be used then. */
export async function configure(
  connection: Connection,
  { urn, type, id, inputs }: ResourceState,
  handshake: ProviderHandshakeResponse | undefined,
): Promise<Abilities | undefined> {
  const config = withoutInternal(inputs);
  if (containsUnknowns(config)) return undefined;
  const { version, ...settings } = plainConfig(config);
  const variables = Object.entries(settings).map(([key, value]): [string, string] => [
    `${packageOf(type)}:config:${key}`,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const response = await connection.call("Configure", (client) =>
    client.configure({
      urn,
      type,
      id,
      name: parseUrn(urn).name,
      args: toWireProperties(config, { ...PLAIN, secrets: true, references: true }),
      variables: Object.fromEntries(variables),
      acceptSecrets: true,
      acceptResources: true,
      sendsOldInputs: true,
      sendsOldInputsToDelete: true,
    }),
  );
  const accepted = handshake ?? response;
  return {
    wire: {
      secrets: accepted.acceptSecrets,
      references: accepted.acceptResources,
      outputs: accepted.acceptOutputs,
      byteStrings: handshake?.acceptsByteString ?? false,
      unknowns: true,
    },
    previews: handshake !== undefined || response.supportsPreview,
    autonaming: accepted.supportsAutonamingConfiguration,
  };
}

/** Some old providers say "not implemented" with the wrong status. */
function unlessUnsupported({ name }: Connection, error: unknown): undefined {
  const answer = statusOf(error);
  if (answer?.status === StatusCode.unimplemented) return;
  if (answer?.status === StatusCode.internal && isDynamicProvider(name)) return;
  if (name === "kubernetes" && answer?.message.includes("Unimplemented")) return;
  throw error;
}
