// Values on their way to the engine, and back.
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
  /** A component is told which resources each value came from. */
  readonly keepsOutputs: boolean;
  /** Gathers URNs. */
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

/** A value with a secret or an unknown anywhere in it is that as a whole. */
export function decode(value: PropertyValue, dependencies: readonly string[], session: Session): Settled {
  const isSecret = containsSecrets(value);
  return { value: hasUnknowns(value) ? undefined : plain(revealSecrets(value), session), isSecret, dependencies };
}

/** A resource whose ID is unknown is still known itself. */
function hasUnknowns(value: PropertyValue): boolean {
  return someValue(
    value,
    (part) => part instanceof Unknown || (part instanceof OutputValue && part.value === undefined),
  );
}

export function plain(value: PropertyValue, session: Session): Value {
  if (isList(value)) return value.map((item) => plain(item, session));
  if (isPropertyMap(value)) return new Map(Object.entries(value).map(([key, item]) => [key, plain(item, session)]));
  if (value instanceof OutputValue || value instanceof Secret) return plain(value.value ?? null, session);
  if (value instanceof ResourceReference) return referenced(value, session);
  return value instanceof Unknown ? null : value;
}

export interface Registered {
  readonly urn: string;
  readonly id: string | undefined;
  readonly outputs: PropertyMap;
  /** What is missing from the outputs is unknown, and not null. */
  readonly isPartial: boolean;
  readonly byProperty?: Readonly<Record<string, { readonly urns: readonly string[] }>>;
  readonly secrets?: readonly string[];
}

export function memberOf(registered: Registered, name: string, session: Session): Settled {
  const { urn, id, outputs, isPartial, byProperty, secrets } = registered;
  const dependencies = [urn, ...(getOwn(byProperty, name)?.urns ?? [])];
  if (name === "urn") return { ...known(urn), dependencies };
  if (name === "id" && id !== undefined) return { value: id || undefined, isSecret: false, dependencies };
  const settled = decode(getOwn(outputs, name) ?? (isPartial ? new Unknown() : null), dependencies, session);
  return secrets?.includes(name) ? { ...settled, isSecret: true } : settled;
}

/** Its state is fetched at once, as the SDKs do it, so that a stack has the same providers in every language. */
function referenced({ urn, id }: ResourceReference, session: Session): ResourceHandle {
  async function fetch(): Promise<Registered> {
    const request = { tok: "pulumi:pulumi:getResource", args: { urn }, ...ACCEPTS };
    const { state } = fromWireProperties(
      (await session.call((options) => session.monitor.invoke(request, options))).return,
    );
    return { urn, id, outputs: isPropertyMap(state) ? state : {}, isPartial: session.request.dryRun };
  }
  const { type, name } = parseUrn(urn);
  const fetched = fetch();
  session.require(fetched);
  const member = (key: string): Output => new Output(fetched.then((registered) => memberOf(registered, key, session)));
  return new ResourceHandle(type, name, Promise.resolve({ urn, id }), member);
}
