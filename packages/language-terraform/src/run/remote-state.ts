// `terraform_remote_state`, which reads a Terraform state, or the stack that has taken its place.
import { evaluate, parseJson, SourceFile, type Value } from "@purlin/hcl";
import {
  getOwn,
  isJsonObject,
  isList,
  isPropertyMap,
  type Json,
  type JsonObject,
  isPurlinError,
  PurlinError,
  revealSecrets,
  STACK_REFERENCE_TYPE,
} from "@purlin/model";
import { fromWireProperties } from "@purlin/protocol";
import { ANY, isKnown, SENSITIVE, type Type, Unknown, unmarked, withMarks } from "@purlin/terraform-functions";
import { stepsOf } from "@purlin/terraform-config";
import { type Address, formatAddress } from "../config/addresses.js";
import type { Resource } from "../config/resources.js";
import { refuse } from "../errors.js";
import { tryConvert } from "../expressions/values.js";
import { decode, DYNAMIC } from "../providers/properties.js";
import type { Instance } from "./instance.js";
import { nameOf } from "./names.js";
import type { Inputs } from "./requests.js";
import type { Session } from "./session.js";

/** Maps the name of a data source to a stack, such as `network` or `module.app.network` to `acme/network/prod`. */
const STACKS_KEY = "terraform:remoteStacks";

export async function readRemoteState(
  instance: Instance,
  { body, member }: Resource,
  address: Address,
  inputs: Inputs,
): Promise<Value> {
  const { session } = instance;
  const stack = stackFor(session, address);
  const read = await (
    stack
      ? outputsOfStack(instance, address, stack)
      : outputsOfState(session, revealSecrets(inputs.properties) as JsonObject)
  ).catch((error: unknown) => {
    if (isPurlinError(error)) refuse(body.typeRange, error.message, error.hint);
    throw error;
  });
  const defaults = unmarked(inputs.values.get("defaults") ?? null);
  const outputs =
    read instanceof Map && defaults instanceof Map
      ? new Map([...defaults, ...[...read].filter(([, value]) => value !== null)])
      : read;
  return new Map([
    ...member.type.fields.map(({ name }) => [name, inputs.values.get(name) ?? null] as const),
    ["outputs", outputs],
  ]);
}

function stackFor({ options }: Session, { modules, resource }: Address): string | undefined {
  let stacks: Json = null;
  try {
    stacks = JSON.parse(getOwn(options.config, STACKS_KEY) ?? "{}") as Json;
  } catch {
    // It is refused below.
  }
  if (!isJsonObject(stacks) || Object.values(stacks).some((name) => typeof name !== "string"))
    throw new PurlinError(
      "CONFIG_INVALID",
      `${STACKS_KEY} has to map the names of data sources to the names of stacks`,
    );
  const own = formatAddress({ modules: [], resource }).replace(/^[^.]*\./, "");
  return getOwn(stacks, [formatAddress({ modules }), own].filter(Boolean).join(".")) as string | undefined;
}

async function outputsOfStack(instance: Instance, address: Address, stack: string): Promise<Value> {
  const { session } = instance;
  const name = nameOf(session, stepsOf(address));
  const request = {
    type: STACK_REFERENCE_TYPE,
    name,
    id: stack,
    properties: { name: stack },
    parent: await instance.urn(),
    acceptSecrets: true,
  };
  const { outputs = null } = fromWireProperties((await session.monitor.readResource(request, session.call)).properties);
  const value = isPropertyMap(revealSecrets(outputs)) ? decode(DYNAMIC, outputs) : new Unknown();
  // The preview of a set of stacks passes on outputs that are not known yet.
  if (!isKnown(value)) session.lacksOutputs = true;
  return value;
}

async function outputsOfState({ options }: Session, { backend, config, workspace }: JsonObject): Promise<Value> {
  const { readBackendState } = await import("@purlin/terraform-state");
  const { outputs } = await readBackendState({
    type: backend as string,
    settings: isJsonObject(config) ? config : {},
    workspace: workspace as string | undefined,
    directory: options.configuration.directory,
    env: options.env,
    signal: options.signal,
  });
  const values = [...outputs].map(([name, { valueJson, type, isSensitive }]) => {
    const untyped = evaluate(parseJson(new SourceFile("", valueJson)).expression);
    const value = tryConvert(untyped, typeFrom(type)) ?? untyped;
    return [name, isSensitive ? withMarks(value, SENSITIVE) : value] as const;
  });
  return new Map(values);
}

/** Reads a type in Terraform's JSON notation. */
function typeFrom(notation: Json): Type {
  if (notation === "string" || notation === "number" || notation === "bool") return { kind: notation };
  const [kind, detail = null] = isList(notation) ? notation : [];
  if (kind === "list" || kind === "set" || kind === "map") return { kind, element: typeFrom(detail) };
  if (kind === "tuple" && isList(detail)) return { kind, items: detail.map(typeFrom) };
  if (kind !== "object" || !isJsonObject(detail)) return ANY;
  return { kind, attributes: new Map(Object.entries(detail).map(([name, part]) => [name, typeFrom(part ?? null)])) };
}
