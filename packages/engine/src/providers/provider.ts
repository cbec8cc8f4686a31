import { type PropertyMap, PurlinError, type ResourceState, type Urn } from "@purlin/model";
import type {
  CallRequest,
  CallResponse,
  CheckFailure,
  ConstructRequest,
  ConstructResponse,
  View,
} from "@purlin/protocol/pulumi/provider";
import type { Naming } from "../decide/autonaming.js";
import type { ProviderDiff } from "../decide/diff.js";

import type { Parameterization } from "./package-spec.js";

export interface CheckArguments {
  readonly urn: Urn;
  readonly olds: PropertyMap | undefined;
  /** Of the object that is to be updated. */
  readonly oldOutputs?: PropertyMap | undefined;
  readonly news: PropertyMap;
  readonly seed: Uint8Array;
  readonly naming?: Naming | undefined;
}

export interface Checked {
  readonly inputs: PropertyMap;
  readonly failures: readonly CheckFailure[];
}

/** Lets a provider report on the views of the resource that it is working on. */
export interface ViewContext {
  readonly resourceStatusAddress: string;
  readonly resourceStatusToken: string;
  readonly oldViews: View[];
}

/** What a provider says about an object. */
export interface Observation {
  /** Empty in a preview of a create, and when a read finds nothing. */
  readonly id: string;
  readonly outputs: PropertyMap;
  readonly inputs?: PropertyMap | undefined;
  readonly refreshBeforeUpdate?: boolean;
  /** The ID repeats a secret that the provider was given. */
  readonly hasSecretId?: boolean;
  /** The call failed, yet the object exists. */
  readonly failure?: { readonly error: Error; readonly reasons: readonly string[] };
}

/** What takes a resource through its life. For a provider or a component, that is the engine itself. */
export interface Lifecycle {
  check(request: CheckArguments): Promise<Checked>;
  diff(old: ResourceState, next: ResourceState): Promise<ProviderDiff>;
  create(next: ResourceState, views: ViewContext): Promise<Observation>;
  update(old: ResourceState, next: ResourceState, views: ViewContext): Promise<Observation>;
  /** Whether a replacement deletes first when no diff has said anything about that. */
  deletesFirst?(): Promise<boolean>;
  /** The resource is on record as `state`, and others may use it now. */
  adopt?(state: ResourceState, old: ResourceState | undefined): void;
}

export interface Invoked {
  readonly result: PropertyMap;
  readonly failures: readonly CheckFailure[];
}

export interface Provider extends Lifecycle {
  /** The outputs that a create would give, as in a preview. Gives nothing if the provider cannot tell. */
  planCreate?(next: ResourceState): Promise<PropertyMap | undefined>;
  read(state: ResourceState, views: ViewContext): Promise<Observation>;
  delete(old: ResourceState, views: ViewContext): Promise<void>;
  /** These three give nothing while the provider's own config is unknown. */
  invoke(token: string, args: PropertyMap): Promise<Invoked | undefined>;
  construct(request: Partial<ConstructRequest>, inputs: PropertyMap): Promise<ConstructResponse | undefined>;
  call(request: Partial<CallRequest>, args: PropertyMap): Promise<CallResponse | undefined>;
}

/** A provider that has started, and perhaps has no config yet. */
export interface Plugin extends Provider {
  checkConfig(request: CheckArguments): Promise<Checked>;
  diffConfig(old: ResourceState, next: ResourceState): Promise<ProviderDiff>;
  /** A failure also shows whenever the provider is used. */
  configure(state: ResourceState): Promise<void>;
  cancel(): Promise<void>;
  extend(extension: Parameterization): Promise<void>;
  close(graceMs?: number): Promise<void>;
}

/** A call whose effect nobody knows. Its intent stays on record. */
export class InDoubtError extends PurlinError {}
