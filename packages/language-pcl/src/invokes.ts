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
import type { ExpressionOf, Input } from "@purlin/pcl";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { CheckFailure } from "@purlin/protocol/pulumi/provider";
import type { PackageFunction } from "@purlin/schema";
import type { Frame } from "./frame.js";
import { type Evaluate, OptionReader, providerReference } from "./options.js";
import { pluginFields, withDefaults } from "./packages.js";
import type { Session } from "./session.js";
import { combine, ProgramError, type Settled, toResource, toText, type Value } from "./values.js";
import { ACCEPTS, decode, encodeProperties } from "./wire.js";

export async function evaluateInputs(inputs: readonly Input[], of: Evaluate): Promise<Map<string, Value>> {
  return new Map(await Promise.all(inputs.map(async ({ name, value }) => [name, await of(value)] as const)));
}

function throwCallError(called: PackageFunction, range: Range): (error: unknown) => never {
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
  return decode(returns && returns.kind !== "object" ? (Object.values(result)[0] ?? null) : result, urns, session);
}

export async function invoke(node: ExpressionOf<"invoke">, of: Evaluate, { session, owner }: Frame): Promise<Value> {
  const { function: called, options, range } = node;
  const args = withDefaults(await evaluateInputs(node.args, of), called.inputs, session);
  const read = new OptionReader(of);
  async function perform(): Promise<Settled> {
    const { properties, dependencies: used } = await encodeProperties(args);
    const dependencies = [...new Set([...used, ...(await read.dependencies(options.dependsOn))])];
    const unknownResult = { value: undefined, isSecret: containsSecrets(properties), dependencies };
    if (containsUnknowns(properties)) return unknownResult;
    const plugin = await pluginFields(called.package, session);
    const request = {
      ...ACCEPTS,
      ...plugin,
      tok: called.token,
      dependsOn: dependencies,
      args: toWireProperties(transformProperties(properties, unwrapSecret)),
      parent: (await read.urn(options.parent)) ?? (await owner.identity).urn,
      provider: await providerReference(await read.provider(options.provider)),
      version: (await read.as(options.version, toText)) ?? plugin.version,
      pluginDownloadURL: (await read.as(options.pluginDownloadURL, toText)) ?? plugin.pluginDownloadURL,
    };
    const reply = await session
      .call((call) => session.monitor.invoke(request, call))
      .catch(throwCallError(called, range));
    check(reply.failures, called, range);
    const result = resultOf(fromWireProperties(reply.return), called, [], session);
    return reply.unknown ? unknownResult : combine(result.value, [unknownResult, result]);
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
    };
    const reply = await session
      .call((call) => session.monitor.call(request, call))
      .catch(throwCallError(called, range));
    check(reply.failures, called, range);
    const urns = Object.values(reply.returnDependencies).flatMap((each) => each.urns);
    const result = fromWireProperties(reply.return);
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
