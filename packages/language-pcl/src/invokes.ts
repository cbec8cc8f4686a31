// Calls of a provider's functions and methods.
import type { Range } from "@purlin/hcl";
import {
  containsSecrets,
  containsUnknowns,
  isProviderType,
  messageOf,
  type PropertyMap,
  transformProperties,
  unwrapSecret,
} from "@purlin/model";
import type { ExpressionOf, Input, InvokeOptions } from "@purlin/pcl";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import { type ExistsResourceRequest, ResourceMonitorFeature as Feature } from "@purlin/protocol/pulumi/resource";
import type { Package, PackageFunction } from "@purlin/schema";
import type { Frame } from "./frame.js";
import { type Evaluate, OptionReader, providerReference } from "./options.js";
import { pluginFields, withDefaults, withSecrets } from "./packages.js";
import type { Session } from "./session.js";
import { combine, ProgramError, settle, type Settled, toResource, toText, type Value } from "./values.js";
import { ACCEPTS, decode, decodeByMember, encodeProperties, hasOutputValues } from "./wire.js";

export async function evaluateInputs(inputs: readonly Input[], of: Evaluate): Promise<Map<string, Value>> {
  return new Map(await Promise.all(inputs.map(async ({ name, value }) => [name, await of(value)] as const)));
}

function throwCallError(called: Pick<PackageFunction, "token">, range: Range): (error: unknown) => never {
  return (error) => {
    throw new ProgramError(range, `${called.token} has failed: ${messageOf(error)}`);
  };
}

function check(failures: readonly CheckFailure[], called: PackageFunction, range: Range): void {
  if (failures.length > 0)
    throwCallError(called, range)(failures.map(({ property, reason }) => `${property}: ${reason}`).join("; "));
}

/** Decodes a function's result. One that is not an object arrives as the only property of an object. */
function resultOf(
  result: PropertyMap,
  { returns }: PackageFunction,
  urns: readonly string[],
  session: Session,
): Settled {
  const value = returns && returns.kind !== "object" ? (Object.values(result)[0] ?? null) : result;
  return hasOutputValues(value)
    ? decodeByMember(value, { isSecret: false, dependencies: urns }, session)
    : decode(value, urns, session);
}

/** The fields by which the engine chooses a provider. */
async function providerFields(
  bound: Package,
  options: InvokeOptions,
  read: OptionReader,
  { session, owner }: Frame,
): Promise<
  Partial<Pick<ExistsResourceRequest, "parent" | "provider" | "version" | "pluginDownloadURL" | "packageRef">>
> {
  const plugin = await pluginFields(bound, session);
  return {
    ...plugin,
    parent: (await read.urn(options.parent)) ?? (await owner.identity).urn,
    provider: await providerReference(await read.provider(options.provider)),
    version: (await read.as(options.version, toText)) ?? plugin.version,
    pluginDownloadURL: (await read.as(options.pluginDownloadURL, toText)) ?? plugin.pluginDownloadURL,
  };
}

export async function exists(node: ExpressionOf<"exists">, of: Evaluate, frame: Frame): Promise<Value> {
  const { resource, options, range } = node;
  const { session } = frame;
  const [wanted, state] = [await of(node.id), withSecrets(await evaluateInputs(node.args, of), resource.state ?? [])];
  async function perform(): Promise<Settled> {
    const [id, { properties, wire, dependencies }] = await Promise.all([settle(wanted), encodeProperties(state)]);
    const sources = [id, { value: null, isSecret: containsSecrets(properties), dependencies }];
    if (id.value === undefined || containsUnknowns(properties)) return combine(undefined, sources);
    const request = {
      ...(await providerFields(resource.package, options, new OptionReader(of), frame)),
      type: resource.token,
      id: toText(id.value, node.id.range),
      properties: wire,
    };
    const reply = await session
      .call((call) => session.monitor.existsResource(request, call))
      .catch(throwCallError(resource, range));
    return combine(reply.unknown ? undefined : reply.exists, sources);
  }
  return session.output(perform());
}

export async function invoke(node: ExpressionOf<"invoke">, of: Evaluate, frame: Frame): Promise<Value> {
  const { session } = frame;
  const { function: called, options, range } = node;
  const args = withDefaults(await evaluateInputs(node.args, of), called.inputs, session);
  const read = new OptionReader(of);
  async function perform(): Promise<Settled> {
    const { properties, dependencies: used } = await encodeProperties(args);
    const named = await read.dependencies(options.dependsOn);
    const dependencies = [...new Set([...used, ...named])];
    const unknownResult = { value: undefined, isSecret: containsSecrets(properties), dependencies };
    if (containsUnknowns(properties)) return unknownResult;
    const acceptOutputValues = await session.engineOffers(Feature.RESOURCE_MONITOR_FEATURE_INVOKE_OUTPUT_VALUES);
    const request = {
      ...ACCEPTS,
      ...(await providerFields(called.package, options, read, frame)),
      tok: called.token,
      dependsOn: dependencies,
      acceptOutputValues,
      args: acceptOutputValues
        ? (await encodeProperties(args, true)).wire
        : toWireProperties(transformProperties(properties, unwrapSecret)),
    };
    const reply = await session
      .call((call) => session.monitor.invoke(request, call))
      .catch(throwCallError(called, range));
    check(reply.failures, called, range);
    if (reply.unknown) return unknownResult;
    const result = resultOf(fromWireProperties(reply.return), called, named, session);
    return result.members ? result : combine(result.value, [unknownResult, result]);
  }
  return session.output(perform());
}

export async function callMethod(node: ExpressionOf<"call">, of: Evaluate, { session }: Frame): Promise<Value> {
  const { function: called, range } = node;
  const self = toResource(await of(node.self), node.self.range);
  const args = withDefaults(await evaluateInputs(node.args, of), called.inputs, session).set("__self__", self);
  async function perform(): Promise<Settled> {
    const { wire, byProperty } = await encodeProperties(args, true);
    const request = {
      ...(await pluginFields(called.package, session)),
      tok: called.token,
      args: wire,
      argDependencies: byProperty,
      provider: await providerReference(isProviderType(self.type) ? self : self.provider),
      acceptsByteString: true,
      acceptOutputValues: await session.engineOffers(Feature.RESOURCE_MONITOR_FEATURE_CALL_OUTPUT_VALUES),
    };
    const reply = await session
      .call((call) => session.monitor.call(request, call))
      .catch(throwCallError(called, range));
    check(reply.failures, called, range);
    const result = fromWireProperties(reply.return);
    const listed = hasOutputValues(result) ? [] : Object.values(reply.returnDependencies);
    const urns = [(await self.identity).urn, ...listed.flatMap((each) => each.urns)];
    // In a preview, a provider whose config is unknown returns an empty result.
    if (session.request.dryRun && Object.keys(result).length === 0)
      return { value: undefined, isSecret: false, dependencies: urns };
    return resultOf(result, called, urns, session);
  }
  if (!called.isPlain) return session.output(perform());
  const { value, isSecret } = await perform();
  if (value !== undefined && !isSecret) return value;
  throw new ProgramError(
    range,
    `${called.token} has to return a plain value, and returned ${isSecret ? "a secret" : "an unknown"}`,
  );
}
