import type { Json } from "../json.js";
import { tryParseProviderReference } from "../provider-reference.js";
import type { Urn } from "../urn.js";
import { fromStoredProperties, fromStoredValue, toStoredProperties, toStoredValue } from "../values/stored.js";
import type { PropertyValue } from "../values/value.js";

export type HookKind =
  "BeforeCreate" | "AfterCreate" | "BeforeUpdate" | "AfterUpdate" | "BeforeDelete" | "AfterDelete" | "OnError";

/** In seconds. */
export interface CustomTimeouts {
  readonly create?: number;
  readonly update?: number;
  readonly delete?: number;
  readonly read?: number;
}

/** One entry of a stack's state, with Pulumi's field names. Copy it by spreading, which keeps unknown fields. */
export interface Resource<Value> {
  readonly urn: Urn;
  readonly custom: boolean;
  readonly type: string;
  readonly id?: string;
  readonly inputs?: Readonly<Record<string, Value>>;
  readonly outputs?: Readonly<Record<string, Value>>;

  readonly parent?: Urn;
  /** A provider reference. */
  readonly provider?: string;
  readonly dependencies?: readonly Urn[];
  readonly propertyDependencies?: Readonly<Record<string, readonly Urn[] | null>>;
  readonly deletedWith?: Urn;
  readonly replaceWith?: readonly Urn[];
  readonly viewOf?: Urn;

  /** Has been replaced, and waits to be deleted. */
  readonly delete?: boolean;
  /** Has been deleted, and waits for its replacement. */
  readonly pendingReplacement?: boolean;
  /** Is only read: something else owns the object. */
  readonly external?: boolean;
  readonly taint?: boolean;
  /** The object exists, but did not become ready. */
  readonly initErrors?: readonly string[];
  readonly refreshBeforeUpdate?: boolean;

  readonly protect?: boolean;
  readonly retainOnDelete?: boolean;
  /** In a journal entry: the URN that the resource had in the base state. */
  readonly aliases?: readonly Urn[];
  readonly additionalSecretOutputs?: readonly string[];
  readonly customTimeouts?: CustomTimeouts;
  readonly importID?: string;
  readonly ignoreChanges?: readonly string[];
  readonly replaceOnChanges?: readonly string[];
  readonly hideDiff?: readonly string[];
  readonly replacementTrigger?: Value;
  readonly resourceHooks?: Readonly<Partial<Record<HookKind, readonly string[]>>>;
  readonly extensionRef?: string;
  readonly snippetID?: string;

  /** RFC 3339. */
  readonly created?: string;
  readonly modified?: string;
  readonly sourcePosition?: string;
  readonly stackTrace?: readonly { readonly sourcePosition?: string }[];
}

/** A resource as it is written down. */
export type StoredResource = Resource<Json>;

/** A resource as the engine works with it. */
export type ResourceState = Resource<PropertyValue>;

/** Secrets come out in plain: see `toStoredValue`. */
export function toStoredResource(state: ResourceState): StoredResource {
  const { inputs, outputs, replacementTrigger, ...rest } = state;
  return {
    ...rest,
    ...(inputs && Object.keys(inputs).length > 0 && { inputs: toStoredProperties(inputs) }),
    ...(outputs && Object.keys(outputs).length > 0 && { outputs: toStoredProperties(outputs) }),
    ...(replacementTrigger !== undefined && { replacementTrigger: toStoredValue(replacementTrigger) }),
  };
}

export function fromStoredResource(stored: StoredResource): ResourceState {
  const { inputs, outputs, replacementTrigger, ...rest } = stored;
  return {
    ...rest,
    ...(inputs && { inputs: fromStoredProperties(inputs) }),
    ...(outputs && { outputs: fromStoredProperties(outputs) }),
    ...(replacementTrigger !== undefined && { replacementTrigger: fromStoredValue(replacementTrigger) }),
  };
}

export type EdgeKind = "parent" | "dependency" | "property dependency" | "deletedWith" | "replaceWith";

export interface Edge {
  readonly kind: EdgeKind;
  readonly urn: Urn;
}

/** The resources that must come before this one, apart from its provider. */
export function edgesOf(resource: Resource<unknown>): Edge[] {
  const edges: Edge[] = [];
  if (resource.parent) edges.push({ kind: "parent", urn: resource.parent });
  for (const urn of resource.dependencies ?? []) edges.push({ kind: "dependency", urn });
  for (const urns of Object.values(resource.propertyDependencies ?? {})) {
    for (const urn of urns ?? []) edges.push({ kind: "property dependency", urn });
  }
  if (resource.deletedWith) edges.push({ kind: "deletedWith", urn: resource.deletedWith });
  for (const urn of resource.replaceWith ?? []) edges.push({ kind: "replaceWith", urn });
  return edges;
}

/** Every URN that the resource refers to, its provider's included, each once. */
export function referencedUrns(resource: Resource<unknown>): Set<Urn> {
  const urns = new Set(edgesOf(resource).map((edge) => edge.urn));
  const provider = resource.provider && tryParseProviderReference(resource.provider);
  if (provider) urns.add(provider.urn);
  return urns;
}
