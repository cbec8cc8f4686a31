// What all requests to the resource monitor have in common.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Block, Range, Value } from "@purlin/hcl";
import { messageOf, type PropertyMap } from "@purlin/model";
import { fromWireProperties } from "@purlin/protocol";
import { type RegisterResourceRequest, Result } from "@purlin/protocol/pulumi/resource";
import { typeOf, ValueError } from "@purlin/terraform-functions";
import type { Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import type { Scope } from "../expressions/scope.js";
import { isUnknown, tryConvert } from "../expressions/values.js";
import { evaluateBody } from "../providers/bodies.js";
import { decode, type Decoding, Encoder } from "../providers/properties.js";
import { type Fields, TERRAFORM_DATA } from "../providers/types.js";
import type { Session } from "./session.js";

export interface Inputs {
  readonly values: ReturnType<typeof evaluateBody>;
  readonly properties: PropertyMap;
  readonly links: Encoder["links"];
}

export function inputsOf(body: Block, type: Fields, scope: Scope): Inputs {
  const values = evaluateBody(body, type, scope);
  const encoder = new Encoder();
  return { values, properties: at(body.typeRange, () => encoder.properties(type, values)), links: encoder.links };
}

/** Converts a resource's outputs to the value that references to it have. */
export function valueOfOutputs(
  { member, body }: Resource,
  outputs: PropertyMap,
  how: Decoding,
  inputs?: Inputs,
): Value {
  const value = at(body.typeRange, () => decode(member.type, outputs, how)) as Map<string, Value>;
  if (member !== TERRAFORM_DATA || !inputs) return value;
  // A stack does not tell a set from a list or a map from an object, so `terraform_data` takes the types of its arguments.
  const restored = [...value].map(([name, part]): [string, Value] => {
    const given = inputs.values.get(name === "output" ? "input" : name) ?? null;
    if (given === null) return [name, name === "output" && isUnknown(part) ? null : part];
    return [name, tryConvert(part, typeOf(given)) ?? part];
  });
  return new Map(restored);
}

/** Gives a fault in a value the place of its block. */
export function at<T>(range: Range, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof ValueError) refuse(range, error.message);
    throw error;
  }
}

export interface Registered {
  readonly urn: string;
  readonly id: string;
  /** Undefined if the resource has failed, which the engine reports, or is left out of this run. */
  readonly outputs: PropertyMap | undefined;
}

export async function register(
  session: Session,
  { file, start }: Range,
  request: Partial<RegisterResourceRequest>,
  aliases: readonly string[] = [],
): Promise<Registered> {
  const uri = pathToFileURL(resolve(session.options.configuration.directory, file.name)).href;
  const whole: Partial<RegisterResourceRequest> = {
    ...request,
    aliases: aliases.map((value) => ({ alias: { $case: "urn", value } })),
    sourcePosition: { uri, ...file.position(start) },
    aliasSpecs: true,
    acceptSecrets: true,
    supportsPartialValues: true,
    supportsResultReporting: true,
  };
  const reply = await session.monitor
    .registerResource(whole, session.call)
    .catch((error: unknown) =>
      refuse({ file, start, end: start }, `${request.name} cannot be declared: ${messageOf(error)}`),
    );
  const hasOutputs = !reply.unknown && reply.result === Result.SUCCESS;
  if (!hasOutputs) session.lacksOutputs = true;
  return { urn: reply.urn, id: reply.id, outputs: hasOutputs ? fromWireProperties(reply.object) : undefined };
}
