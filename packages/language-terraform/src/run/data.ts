// Reads data sources.
import type { Range, Value } from "@purlin/hcl";
import { containsUnknowns, messageOf, type PropertyMap } from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { ResourceInvokeRequest } from "@purlin/protocol/pulumi/resource";
import type { Address } from "../config/addresses.js";
import type { Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import { declarationKey, usesOf } from "../expressions/references.js";
import { decode } from "../providers/properties.js";
import { REMOTE_STATE } from "../providers/types.js";
import { allGroups, type Instance, type Prepared } from "./instance.js";
import { providerOf } from "./provider-instances.js";
import { readRemoteState } from "./remote-state.js";
import { at, type Inputs } from "./requests.js";
import type { Session } from "./session.js";

/**
 * Returns the resources that have to exist before a data source is read: those in `depends_on`, and those that it refers
 * to directly. A reference through a local value or a variable does not count in Terraform.
 */
export async function awaitedBy(instance: Instance, { body, dependsOn }: Resource): Promise<string[]> {
  const { resources } = instance.node.definition;
  const direct = usesOf(body)
    .references.map(declarationKey)
    .filter((key) => resources.get(key)?.isManaged);
  const parts = await Promise.all([...direct.map((key) => instance.evaluated(key)), instance.prepare(dependsOn)]);
  const own = [...allGroups(parts)].filter((group) => !instance.groups.has(group));
  return [...new Set([...own, ...instance.dependsOn])].flat();
}

export async function readData(
  instance: Instance,
  resource: Resource,
  address: Address,
  inputs: Inputs,
  dependsOn: string[],
  prepared: Prepared,
): Promise<Value> {
  const { member, body } = resource;
  const { properties } = inputs;
  if (member === REMOTE_STATE && !containsUnknowns(properties))
    return readRemoteState(instance, resource, address, inputs);
  const request = { tok: member.token, args: toWireProperties(properties), dependsOn };
  const result = containsUnknowns(properties)
    ? undefined
    : await invoke(instance.session, body.typeRange, {
        ...(await providerOf(instance, resource, prepared)),
        ...request,
      });
  return at(body.typeRange, () => decode(member.type, result ?? properties, { isPlanned: !result }));
}

/** Returns undefined if the engine cannot call the provider yet. */
export async function invoke(
  session: Session,
  range: Range,
  request: Partial<ResourceInvokeRequest>,
): Promise<PropertyMap | undefined> {
  const reply = await session.monitor
    .invoke({ ...request, parent: session.options.owner }, session.call)
    .catch((error: unknown) => refuse(range, messageOf(error)));
  if (reply.failures.length > 0)
    refuse(
      range,
      reply.failures.map(({ property, reason }) => (property ? `${property}: ${reason}` : reason)).join("\n"),
    );
  return reply.unknown ? undefined : fromWireProperties(reply.return);
}
