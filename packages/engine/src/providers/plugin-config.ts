import {
  containsUnknowns,
  type JsonObject,
  packageOf,
  parseUrn,
  type PropertyMap,
  type ResourceState,
  toGoJson,
} from "@purlin/model";
import { fromWireProperties, StatusCode, toWireProperties, type WireFeatures } from "@purlin/protocol";
import type {
  CheckConfigFailure,
  CheckFailure,
  CheckResponse,
  ProviderHandshakeResponse,
} from "@purlin/protocol/pulumi/provider";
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

export async function checkConfig(connection: Connection, request: CheckArguments): Promise<Checked> {
  const { urn, news } = request;
  const { inputs, failures = [] } = (await askToCheck(connection, request)) ?? {};
  return { inputs: inputs ? withSecretsFrom({ urn, inputs: news }, fromWireProperties(inputs)) : news, failures };
}

async function askToCheck(
  connection: Connection,
  { urn, olds, oldOutputs, news, seed: randomSeed }: CheckArguments,
): Promise<CheckResponse | undefined> {
  const { name, type } = parseUrn(urn);
  const [oldInputs, newInputs] = [plainConfig(olds), plainConfig(news)];
  const request = {
    urn,
    name,
    type,
    oldInputs,
    newInputs,
    oldOutputs: oldOutputs && plainConfig(oldOutputs),
    randomSeed,
  };
  const response = await connection
    .call("CheckConfig2", (client) => client.checkConfig2(request))
    .catch((error: unknown) => unlessUnsupported(connection, error));
  if (response) return { inputs: response.inputs, failures: await Promise.all(response.failures.map(withAdvice)) };
  return connection
    .call("CheckConfig", (client) => client.checkConfig({ urn, name, type, olds: oldInputs, news: newInputs }))
    .catch((error: unknown) => unlessUnsupported(connection, error));
}

/** The commands that a provider suggests are only shown. */
async function withAdvice({ property, reason, remediations, hint }: CheckConfigFailure): Promise<CheckFailure> {
  const { join, quote } = await import("shlex");
  const advice = remediations.map(({ description, command, env }) => {
    const variables = Object.entries(env).map(([name, value]) => `${quote(name)}=${quote(value)} `);
    const line = command.length > 0 ? `\`${variables.join("")}${join(command)}\`` : "";
    return [description, line].filter(Boolean).join(": ");
  });
  return { property, reason: [reason, ...advice, hint?.message].filter(Boolean).join("\n    ") };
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
    .catch((error: unknown) =>
      isKubeconfigPathError(connection, error) ? undefined : unlessUnsupported(connection, error),
    );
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
    typeof value === "string" ? value : toGoJson(value),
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

/** Old Kubernetes providers cannot compare a `kubeconfig` that is a file's path, though they can be configured with it. */
function isKubeconfigPathError({ name }: Connection, error: unknown): boolean {
  const text = "cannot unmarshal string into Go value of type struct";
  return name === "kubernetes" && statusOf(error)?.message.includes(text) === true;
}

/** Some old providers say "not implemented" with the wrong status. */
function unlessUnsupported({ name }: Connection, error: unknown): undefined {
  const answer = statusOf(error);
  if (answer?.status === StatusCode.unimplemented) return;
  if (answer?.status === StatusCode.internal && isDynamicProvider(name)) return;
  if (name === "kubernetes" && answer?.message.includes("Unimplemented")) return;
  throw error;
}
