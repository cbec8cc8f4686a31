// Evaluates a module as a component of the calling program.
import { didYouMean, formatDiagnostics, NOWHERE, type Value } from "@purlin/hcl";
import {
  asUrn,
  getOwn,
  isList,
  isPropertyMap,
  OutputValue,
  type PropertyMap,
  type PropertyValue,
  PurlinError,
  ResourceReference,
  transformValue,
  UNKNOWN_SENTINELS,
  unwrapSecret,
} from "@purlin/model";
import type { ComponentContext } from "@purlin/plugin-kit";
import { type Channel, createClient, fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { ConstructRequest, ConstructResponse } from "@purlin/protocol/pulumi/provider";
import { ResourceMonitorDefinition } from "@purlin/protocol/pulumi/resource";
import { NULL_IF_ABSENT, PROVIDER_ALIASES } from "@purlin/terraform-config";
import { allMarksOf } from "@purlin/terraform-functions";
import type { Configuration } from "../config/load.js";
import { ConfigurationError } from "../errors.js";
import { decode, DYNAMIC, Encoder } from "../providers/properties.js";
import type { FieldType } from "../providers/types.js";
import { evaluateConfiguration } from "../run/evaluation.js";
import type { HookServer } from "../run/hook-server.js";
import type { Evaluated } from "../run/instance.js";
import { at } from "../run/requests.js";
import { Session } from "../run/session.js";
import { inputFields, propertiesOf } from "./interface.js";

export interface Surroundings {
  readonly configuration: Configuration;
  readonly context: ComponentContext;
  readonly monitor: Channel;
  readonly engine: Channel;
  readonly hooks: HookServer;
  readonly signal: AbortSignal;
}

export async function construct(
  request: ConstructRequest,
  { context, ...surroundings }: Surroundings,
): Promise<Partial<ConstructResponse>> {
  const { configuration, signal } = surroundings;
  const { name, project, stack, config, dryRun: isPreview } = request;
  const {
    [PROVIDER_ALIASES]: aliases = {},
    [NULL_IF_ABSENT]: nulls = [],
    ...given
  } = fromWireProperties(request.inputs);
  const inputs = {
    ...Object.fromEntries((transformValue(nulls, lowered) as string[]).map((key) => [key, null])),
    ...given,
  };
  const fields = inputFields(configuration.root.definition);
  assertKnownKeys({ kind: "object", fields }, inputs, name);
  const monitor = createClient(ResourceMonitorDefinition, surroundings.monitor);
  const { urn } = await monitor.registerResource(
    { ...request, hooks: request.resourceHooks, aliasSpecs: true, acceptSecrets: true },
    { signal },
  );
  const { env, output } = context;
  const session = new Session({
    ...surroundings,
    project,
    stack,
    config,
    isPreview,
    env,
    output,
    owner: asUrn(urn),
    componentName: name,
    aliasedProviders: referencesOf(aliases),
  });

  function argument(variable: string): Promise<Evaluated | undefined> {
    const field = fields.find((each) => each.name === variable);
    const input = field && getOwn(inputs, field.property);
    if (!field || input === undefined) return Promise.resolve(undefined);
    const range = configuration.root.definition.inputs.get(variable)?.block.typeRange ?? NOWHERE;
    const value = at(range, () => decode(field.type, input));
    return Promise.resolve({ value, groups: new Set([getOwn(request.inputDependencies, field.property)?.urns ?? []]) });
  }
  // The SDKs add what the inputs come from to the option `dependsOn`. That orders resources, but holds up no data source.
  const ofInputs = new Set(Object.values(request.inputDependencies).flatMap(({ urns }) => urns));
  const dependsOn = new Set([request.dependencies.filter((each) => !ofInputs.has(each))]);
  const conclusion = await evaluateConfiguration(session, {
    groups: new Set([...dependsOn, request.dependencies.filter((each) => ofInputs.has(each))]),
    dependsOn,
    argument,
  });
  if ("error" in conclusion) throw failure(name, conclusion.error);
  const { state, stateDependencies } = stateOf(name, urn, configuration, conclusion.outputs);
  await monitor.registerResourceOutputs({ urn, outputs: state }, { signal });
  return { urn, state, stateDependencies };
}

function failure(name: string, problems: string): PurlinError {
  return new PurlinError("PROGRAM_FAILED", `the module "${name}" has failed:\n${problems}`);
}

/** An output depends on the component, which orders deletions, and on the resources whose values it has. */
function stateOf(
  name: string,
  urn: string,
  { root }: Configuration,
  values: ReadonlyMap<string, Value>,
): Pick<ConstructResponse, "state" | "stateDependencies"> {
  const outputs = [...propertiesOf(values.keys())].map(([output, property]) => ({
    property,
    value: values.get(output) ?? null,
    range: root.definition.outputs.get(output)?.value.range ?? NOWHERE,
  }));
  const urnsOf = (value: Value): string[] => [...new Set([urn, ...allMarksOf(value).sources.map((each) => each.urn)])];
  try {
    const state = outputs.map(
      ({ property, value, range }) =>
        [property, at(range, () => new Encoder().value(DYNAMIC, value, [property]))] as const,
    );
    const sources = outputs.map(({ property, value }) => [property, { urns: urnsOf(value) }] as const);
    return { state: toWireProperties(Object.fromEntries(state)), stateDependencies: Object.fromEntries(sources) };
  } catch (error) {
    throw error instanceof ConfigurationError ? failure(name, formatDiagnostics([error.diagnostic])) : error;
  }
}

function lowered(value: PropertyValue): PropertyValue {
  return unwrapSecret(value instanceof OutputValue ? value.lowered() : value);
}

/** A misspelled key would otherwise leave a variable or an attribute at its default. */
function assertKnownKeys(type: FieldType, marked: PropertyValue, path: string): void {
  const value = lowered(marked);
  if ("element" in type && (isList(value) || isPropertyMap(value)))
    for (const item of Object.values(value)) assertKnownKeys(type.element, item, `${path}[…]`);
  if (type.kind !== "object" || !isPropertyMap(value)) return;
  for (const [key, item] of Object.entries(value)) {
    const field = type.fields.find(({ property }) => property === key);
    if (field) assertKnownKeys(field.type, item, `${path}.${key}`);
    else if (item !== null)
      throw new PurlinError("INVALID_INPUTS", `${path} has no input "${key}"`, {
        hint: didYouMean(
          key,
          type.fields.map(({ property }) => property),
        ),
      });
  }
}

function referencesOf(aliases: PropertyValue): Map<string, string> {
  const given = transformValue(aliases, lowered) as PropertyMap | null;
  const entries = Object.entries(given ?? {})
    .filter(([, provider]) => provider !== null)
    .map(([alias, provider]): [string, string] => {
      if (provider instanceof ResourceReference)
        return [alias, `${provider.urn}::${provider.id || UNKNOWN_SENTINELS.string}`];
      throw new PurlinError("INVALID_INPUTS", `"${alias}" in ${PROVIDER_ALIASES} has to be a provider`);
    });
  return new Map(entries);
}
