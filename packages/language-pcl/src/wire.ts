// Encodes values for the engine, and decodes its responses.
import {
  asUrn,
  containsSecrets,
  getOwn,
  isList,
  isPropertyMap,
  type JsonObject,
  OutputValue,
  parseUrn,
  type PropertyMap,
  type PropertyValue,
  ResourceReference,
  revealSecrets,
  Secret,
  someValue,
  Unknown,
} from "@purlin/model";
import { fromWireProperties, toWireProperties } from "@purlin/protocol";
import type { Session } from "./session.js";
import { known, Output, ResourceHandle, type Settled, type Value } from "./values.js";

export const ACCEPTS = { acceptResources: true, acceptsByteString: true } as const;

export interface Encoding {
  /** Whether to send outputs as output values, which tell a remote component where each value came from. */
  readonly keepsOutputs: boolean;
  /** Collects the URNs that the value depends on. */
  readonly dependencies: Set<string>;
}

export async function encode(value: Value, encoding: Encoding): Promise<PropertyValue> {
  if (Array.isArray(value)) return Promise.all(value.map((item) => encode(item, encoding)));
  if (value instanceof Map) {
    const entries = await Promise.all(
      [...value].map(async ([key, item]) => [key, await encode(item, encoding)] as const),
    );
    return Object.fromEntries(entries.filter(([, item]) => item !== null));
  }
  if (value instanceof ResourceHandle) {
    const { urn, id } = await value.identity;
    if (!encoding.keepsOutputs) encoding.dependencies.add(urn);
    return new ResourceReference(asUrn(urn), id);
  }
  if (!(value instanceof Output)) return value;
  const { value: inner, isSecret, dependencies } = await value.settled();
  for (const urn of dependencies) encoding.dependencies.add(urn);
  const encoded = inner === undefined ? undefined : await encode(inner, encoding);
  if (encoded === null && !isSecret) return null;
  if (encoding.keepsOutputs) return new OutputValue(encoded, isSecret, dependencies.map(asUrn));
  const sent = encoded === undefined ? new Unknown() : encoded;
  return isSecret ? new Secret(sent) : sent;
}

export interface Encoded {
  readonly properties: PropertyMap;
  readonly wire: JsonObject;
  readonly byProperty: Record<string, { urns: string[] }>;
  readonly dependencies: string[];
}

export async function encodeProperties(values: ReadonlyMap<string, Value>, keepsOutputs = false): Promise<Encoded> {
  const all = await Promise.all(
    [...values].map(async ([name, value]) => {
      const dependencies = new Set<string>();
      return { name, value: await encode(value, { keepsOutputs, dependencies }), urns: [...dependencies] };
    }),
  );
  const given = all.filter(({ value }) => value !== null);
  const properties = Object.fromEntries(given.map(({ name, value }) => [name, value]));
  return {
    properties,
    wire: toWireProperties(properties),
    dependencies: [...new Set(all.flatMap(({ urns }) => urns))],
    byProperty: Object.fromEntries(given.map(({ name, urns }) => [name, { urns }])),
  };
}

/** Decodes a value from the engine. A secret or an unknown anywhere in it makes the whole value secret or unknown. */
export function decode(value: PropertyValue, dependencies: readonly string[], session: Session): Settled {
  const isSecret = containsSecrets(value);
  return { value: hasUnknowns(value) ? undefined : toValue(revealSecrets(value), session), isSecret, dependencies };
}

export function hasOutputValues(value: PropertyValue): boolean {
  return someValue(value, (part) => part instanceof OutputValue);
}

/** Decodes a value that has output values in it. Each member gets only its own marks, and those of what it lies in. */
export function decodeByMember(value: PropertyValue, around: Omit<Settled, "value">, session: Session): Settled {
  if ((value instanceof OutputValue || value instanceof Secret) && value.value !== undefined) {
    const isSecret = around.isSecret || value instanceof Secret || value.secret;
    const dependencies = [...around.dependencies, ...(value instanceof OutputValue ? value.dependencies : [])];
    return decodeByMember(value.value, { isSecret, dependencies }, session);
  }
  const inside: string[] = [];
  someValue(value, (part) => (part instanceof OutputValue && inside.push(...part.dependencies), false));
  const whole = decode(value, [...new Set([...around.dependencies, ...inside])], session);
  const entries = Object.entries(isPropertyMap(value) ? value : {});
  const members = new Map(entries.map(([key, item]) => [key, decodeByMember(item, around, session)]));
  return { ...whole, isSecret: whole.isSecret || around.isSecret, members };
}

/** Whether a value has an unknown in it. A resource reference with an unknown ID does not count. */
function hasUnknowns(value: PropertyValue): boolean {
  return someValue(
    value,
    (part) => part instanceof Unknown || (part instanceof OutputValue && part.value === undefined),
  );
}

export function toValue(value: PropertyValue, session: Session): Value {
  if (isList(value)) return value.map((item) => toValue(item, session));
  if (isPropertyMap(value)) return new Map(Object.entries(value).map(([key, item]) => [key, toValue(item, session)]));
  if (value instanceof OutputValue || value instanceof Secret) return toValue(value.value ?? null, session);
  if (value instanceof ResourceReference) return handleOfReference(value, session);
  return value instanceof Unknown ? null : value;
}

export interface ResourceState {
  readonly urn: string;
  readonly id: string | undefined;
  readonly outputs: PropertyMap;
  /** If true, a property that is missing from `outputs` is unknown. Otherwise it is null. */
  readonly isPartial: boolean;
  readonly byProperty?: Readonly<Record<string, { readonly urns: readonly string[] }>>;
  readonly secrets?: readonly string[];
}

export function memberOf(registered: ResourceState, name: string, session: Session): Settled {
  const { urn, id, outputs, isPartial, byProperty, secrets } = registered;
  const dependencies = [urn, ...(getOwn(byProperty, name)?.urns ?? [])];
  if (name === "urn") return { ...known(urn), dependencies };
  if (name === "id" && id !== undefined) return { value: id || undefined, isSecret: false, dependencies };
  const settled = decode(getOwn(outputs, name) ?? (isPartial ? new Unknown() : null), dependencies, session);
  return secrets?.includes(name) ? { ...settled, isSecret: true } : settled;
}

/**
 * Returns a handle for a resource reference. Its state is fetched at once, as the SDKs do, so that a stack ends up with
 * the same providers in every language.
 */
function handleOfReference({ urn, id }: ResourceReference, session: Session): ResourceHandle {
  async function fetch(): Promise<ResourceState> {
    const request = { tok: "pulumi:pulumi:getResource", args: { urn }, ...ACCEPTS };
    const { state } = fromWireProperties(
      (await session.call((options) => session.monitor.invoke(request, options))).return,
    );
    return { urn, id, outputs: isPropertyMap(state) ? state : {}, isPartial: session.request.dryRun };
  }
  const { type, name } = parseUrn(urn);
  const fetched = fetch();
  session.mustSucceed(fetched);
  const member = (key: string): Output => new Output(fetched.then((registered) => memberOf(registered, key, session)));
  return new ResourceHandle(type, name, Promise.resolve({ urn, id }), member);
}
