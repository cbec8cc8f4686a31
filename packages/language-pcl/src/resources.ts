// Registers and reads resources through the monitor.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { replaceOnChangesPaths } from "@purlin/codegen-core";
import { messageOf, providerType, UNKNOWN_SENTINELS } from "@purlin/model";
import type { NodeOf } from "@purlin/pcl";
import { fromWireProperties } from "@purlin/protocol";
import { type RegisterResourceRequest, Result } from "@purlin/protocol/pulumi/resource";
import type { Resource } from "@purlin/schema";
import { evaluate } from "./evaluate.js";
import type { Frame } from "./frame.js";
import { optionFields, OptionReader, providerReference } from "./options.js";
import { pluginFields, withDefaults, withSecrets } from "./packages.js";
import {
  type Identity,
  Output,
  ProgramError,
  ResourceHandle,
  settle,
  toResource,
  toText,
  type Value,
} from "./values.js";
import { ACCEPTS, encodeProperties, memberOf, type ResourceState } from "./wire.js";

type Declared = NodeOf<"resource" | "component">;

/**
 * Starts registering a resource and returns its handle. For a component of this program, `members` has the outputs,
 * which are then not read from the engine's response.
 */
export async function declare(
  node: Declared,
  name: string,
  inputs: ReadonlyMap<string, Value>,
  frame: Frame,
  members?: ReadonlyMap<string, Value>,
): Promise<ResourceHandle> {
  const { session } = frame;
  const read = new OptionReader((part) => evaluate(part, frame));
  const parent = (await read.as(node.options.parent, toResource)) ?? frame.owner;
  const type = node.kind === "resource" ? node.schema.token : node.token;
  const inherited = parent.provider?.type === providerType(type.split(":")[0] ?? "") ? parent.provider : undefined;
  const provider = await read.provider(node.options.provider);
  async function register(): Promise<ResourceState> {
    const base = { ...ACCEPTS, type, name, acceptSecrets: true, ...(await optionFields(node.options, read)) };
    const request = {
      ...base,
      ...sourceOf(node, frame),
      parent: (await parent.identity).urn,
      provider: await providerReference(provider),
    };
    return node.kind === "resource"
      ? registerResource(node, request, inputs, frame)
      : sendRegistration(node, request, inputs, frame);
  }
  const outcome = register();
  session.mustSucceed(outcome);
  const member = (key: string): Value =>
    members?.has(key)
      ? (members.get(key) ?? null)
      : new Output(outcome.then((result) => memberOf(result, key, session)));
  const handle = new ResourceHandle(type, name, outcome satisfies Promise<Identity>, member, provider ?? inherited);
  parent.children?.push(handle);
  return handle;
}

function sourceOf({ range: { file, start } }: Declared, { session }: Frame): Partial<RegisterResourceRequest> {
  const pc = { uri: pathToFileURL(resolve(session.job.programDirectory, file.name)).href, ...file.position(start) };
  return { sourcePosition: pc, stackTrace: { frames: [{ pc }] } };
}

function schemaOptions(schema: Resource, request: Partial<RegisterResourceRequest>): Partial<RegisterResourceRequest> {
  const earlier = schema.aliases.map(
    (type) =>
      ({ alias: { $case: "spec", value: { type, name: "", stack: "", project: "", parent: undefined } } }) as const,
  );
  const secrets = schema.outputs.filter(({ secret }) => secret).map(({ name }) => name);
  return {
    custom: schema.kind !== "component",
    remote: schema.kind === "component",
    aliases: [...(request.aliases ?? []), ...earlier],
    replaceOnChanges: [...new Set([...(request.replaceOnChanges ?? []), ...replaceOnChangesPaths(schema)])],
    additionalSecretOutputs: [...new Set([...(request.additionalSecretOutputs ?? []), ...secrets])],
  };
}

async function registerResource(
  node: NodeOf<"resource">,
  given: Partial<RegisterResourceRequest>,
  inputs: ReadonlyMap<string, Value>,
  frame: Frame,
): Promise<ResourceState> {
  const { schema } = node;
  const { session } = frame;
  const request = { ...(await pluginFields(schema.package, session)), ...given, ...schemaOptions(schema, given) };
  if (schema.token === "pulumi:pulumi:StackReference") {
    const stack = inputs.get("name") ?? given.name ?? "";
    return readExisting(node, request, stack, new Map([["name", stack]]), frame);
  }
  if (node.id)
    return readExisting(
      node,
      request,
      await evaluate(node.id, frame),
      withSecrets(new Map(inputs), schema.state ?? []),
      frame,
    );
  return sendRegistration(
    node,
    request,
    withSecrets(withDefaults(inputs, schema.inputs, session), schema.inputs),
    frame,
  );
}

function throwRegistrationError({ range }: Declared, name: string | undefined): (error: unknown) => never {
  return (error) => {
    throw new ProgramError(range, `${name} cannot be declared: ${messageOf(error)}`);
  };
}

/** The engine reports a failed resource itself, and the program goes on without its outputs. */
function isUnknown({ unknown, result }: { unknown: boolean; result: Result }): boolean {
  return unknown || result !== Result.SUCCESS;
}

async function sendRegistration(
  node: Declared,
  given: Partial<RegisterResourceRequest>,
  inputs: ReadonlyMap<string, Value>,
  { session }: Frame,
): Promise<ResourceState> {
  const { wire, byProperty, dependencies } = await encodeProperties(inputs, given.remote);
  const request = {
    ...given,
    object: wire,
    propertyDependencies: byProperty,
    dependencies: [...new Set([...(given.dependencies ?? []), ...dependencies])],
    aliasSpecs: true,
    supportsPartialValues: true,
    supportsResultReporting: true,
  };
  const reply = await session
    .call((call) => session.monitor.registerResource(request, call))
    .catch(throwRegistrationError(node, given.name));
  return {
    urn: reply.urn,
    id: given.custom ? reply.id : undefined,
    outputs: fromWireProperties(reply.object),
    isPartial: isUnknown(reply) || (session.request.dryRun && !(given.custom && reply.id)),
    byProperty: reply.propertyDependencies,
    secrets: given.additionalSecretOutputs ?? [],
  };
}

async function readExisting(
  node: Declared,
  given: Partial<RegisterResourceRequest>,
  wanted: Value,
  state: ReadonlyMap<string, Value>,
  { session }: Frame,
): Promise<ResourceState> {
  const [identifier, { wire, dependencies }] = await Promise.all([settle(wanted), encodeProperties(state)]);
  const id = identifier.value === undefined ? "" : toText(identifier.value, node.range);
  const request = {
    ...given,
    id: id || UNKNOWN_SENTINELS.string,
    properties: wire,
    dependencies: [...new Set([...(given.dependencies ?? []), ...identifier.dependencies, ...dependencies])],
  };
  const reply = await session
    .call((call) => session.monitor.readResource(request, call))
    .catch(throwRegistrationError(node, given.name));
  return {
    urn: reply.urn,
    // An engine before 3.271 gives no ID.
    id: isUnknown(reply) ? reply.id : reply.id || id,
    outputs: fromWireProperties(reply.properties),
    isPartial: isUnknown(reply) || id === "",
    secrets: given.additionalSecretOutputs ?? [],
  };
}
