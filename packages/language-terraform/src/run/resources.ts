// Evaluates a `resource` or a `data` block, one instance at a time.
import type { Value } from "@purlin/hcl";
import { type PropertyMap, Unknown as UnknownProperty } from "@purlin/model";
import { toWireProperties } from "@purlin/protocol";
import { Unknown } from "@purlin/terraform-functions";
import { type Address, formatAddress } from "../config/addresses.js";
import { type Resource, sourcesOf } from "../config/resources.js";
import { type Scope, withVariables } from "../expressions/scope.js";
import { TERRAFORM_DATA } from "../providers/types.js";
import { assertConditions } from "./conditions.js";
import { awaitedBy, readData } from "./data.js";
import { itemsOf, leaveUndecided, valueOfAll } from "./expansion.js";
import { ignoredPathsOf } from "./ignored.js";
import { type ImportIds, importIdsOf } from "./imports.js";
import type { Evaluated, Group, Instance, Prepared } from "./instance.js";
import { aliasesOf } from "./moves.js";
import { nameOf, urnOf } from "./names.js";
import { providerOf } from "./provider-instances.js";
import { provisionerHooks, withSelf } from "./provisioners.js";
import { type Inputs, inputsOf, register, valueOfOutputs } from "./requests.js";
import { applyTriggers } from "./triggers.js";

/**
 * Each instance depends on every instance of a block that it refers to, as in Terraform. Past this many edges between
 * two blocks, it depends only on the instances whose values it has, if there are any.
 */
const MAX_EDGES = 2000;

interface Block {
  readonly instance: Instance;
  readonly resource: Resource;
  readonly prepared: Prepared;
  readonly size: number;
  readonly importIds: ImportIds;
}

export async function evaluateResource(instance: Instance, resource: Resource): Promise<Evaluated> {
  const { session, modules } = instance;
  const { repetition, type, name, key: own } = resource;
  const prepared = await instance.prepare(sourcesOf(resource), new Map([[own, undefined]]));
  const items = await prepared.settle(() => itemsOf(repetition, prepared.scope));
  if (!items) {
    if (repetition) await leaveUndecided(session, { modules, resource: { type, name } }, repetition);
    return { value: new Unknown(), groups: prepared.groups };
  }
  if (resource.unsupported && items.length > 0) throw resource.unsupported;
  const block = { instance, resource, prepared, size: items.length, importIds: await importIdsOf(instance, resource) };
  const awaited = resource.isManaged || items.length === 0 ? [] : await awaitedBy(instance, resource);
  const urns: string[] = [];
  const evaluating = items.map(async ({ key, variables }, index) => {
    const address = { modules, resource: { type, name, key } };
    const scope = withVariables(prepared.scope, variables);
    const subject = `${resource.isManaged ? "" : "data."}${formatAddress({ modules: [], resource: address.resource })}`;
    const inputs = await prepared.settle(() => {
      assertConditions(resource.preconditions, scope, `a precondition of ${subject}`);
      return inputsOf(resource.body, resource.member.type, scope);
    });
    const made = resource.isManaged
      ? await deploy(block, address, scope, inputs)
      : { value: await readData(instance, resource, address, inputs, awaited, { ...prepared, scope }) };
    if ("urn" in made) urns[index] = made.urn;
    await prepared.settle(() =>
      assertConditions(resource.postconditions, withSelf(scope, resource, made.value), `a postcondition of ${subject}`),
    );
    return [key, made.value] as const;
  });
  await Promise.allSettled(evaluating);
  const instances = await Promise.all(evaluating);
  // A block with no resources of its own passes on the order that it has.
  return { value: valueOfAll(repetition, instances), groups: urns.length > 0 ? new Set([urns]) : prepared.groups };
}

async function deploy(
  block: Block,
  address: Address,
  scope: Scope,
  inputs: Inputs,
): Promise<{ urn: string; value: Value }> {
  const { instance, resource, prepared, importIds } = block;
  const { session, node } = instance;
  const { token } = resource.member;
  const [urn, aliases] = [urnOf(session, address, token), aliasesOf(session, address, token)];
  const request = {
    ...(await providerOf(instance, resource, { ...prepared, scope })),
    type: token,
    name: nameOf(session, [...address.modules, ...(address.resource ? [address.resource] : [])]),
    parent: await instance.urn(),
    custom: true,
    object: toWireProperties(inputs.properties),
    propertyDependencies: inputs.links,
    dependencies: dependenciesOf(new Set([...prepared.groups, ...importIds.groups]), block.size, inputs),
    protect: resource.isProtected || undefined,
    ignoreChanges: ignoredPathsOf(resource, inputs.values),
    deleteBeforeReplace: !node.createdFirst.has(resource.key),
    deleteBeforeReplaceDefined: true,
    replaceWith: await applyTriggers(instance, resource, urn, scope),
    importId: await importIds.find(address, [urn, ...aliases]),
    hooks: await provisionerHooks(instance, resource, address, { ...prepared, scope }, inputs),
  };
  const reply = await register(session, resource.body.typeRange, request, aliases);
  // A provider whose own configuration is unknown has given no outputs.
  const hasOutputs =
    reply.outputs !== undefined && (Object.keys(reply.outputs).length > 0 || resource.member === TERRAFORM_DATA);
  const id = hasOutputs && reply.id ? reply.id : new UnknownProperty();
  const outputs: PropertyMap = { id, ...(hasOutputs ? reply.outputs : inputs.properties) };
  const how = { urn: reply.urn, isPlanned: !hasOutputs || reply.id === "" };
  return { urn: reply.urn, value: valueOfOutputs(resource, outputs, how, inputs) };
}

function dependenciesOf(groups: ReadonlySet<Group>, size: number, { links }: Inputs): string[] {
  const used = new Set(Object.values(links).flatMap(({ urns }) => urns));
  const all = [...groups].flatMap((group) => {
    const narrowed = group.length * size > MAX_EDGES ? group.filter((urn) => used.has(urn)) : [];
    return narrowed.length > 0 ? narrowed : group;
  });
  return [...new Set(all)];
}
