import { createHash } from "node:crypto";
import type { Json, JsonObject } from "../json.js";
import { STACK_TYPE } from "../urn.js";
import type { Resource } from "./resource.js";

/** The release of Pulumi whose protocol and formats Purlin speaks. */
export const PULUMI_VERSION = "3.280.0";

export interface Manifest {
  readonly time: string;
  readonly magic: string;
  readonly version: string;
}

/** Says which key the secrets of a deployment are under. */
export interface SecretsProvider {
  readonly type: string;
  readonly state?: JsonObject;
}

/** A provider call that began, and whose outcome nobody recorded. */
export interface PendingOperation<Value> {
  readonly resource: Resource<Value>;
  readonly type: "creating" | "updating" | "deleting" | "reading" | "importing";
  /** Purlin only, and only on a create. */
  readonly purlin?: CreateRecord;
}

/** Lets a later run find the object of a create that was cut off, or repeat the create under the same name. */
export interface CreateRecord {
  /** The paths of the texts that the provider has added to the program's inputs. */
  readonly added: readonly (readonly string[])[];
  /** What the provider drew its names from, in base64. */
  readonly seed?: string;
  /** The provider has said that it has to wait. It may have begun an object, and expects the same create again. */
  readonly awaited?: boolean;
}

/** The whole state of a stack, with Pulumi's field names. Copy it by spreading, which keeps unknown fields. */
export interface Deployment<Value> {
  readonly manifest?: Manifest;
  readonly secrets_providers?: SecretsProvider;
  readonly resources?: readonly Resource<Value>[];
  readonly pending_operations?: readonly PendingOperation<Value>[];
  readonly metadata?: JsonObject;
  readonly snippets?: readonly JsonObject[];
  readonly extensions?: JsonObject;
}

export type StoredDeployment = Deployment<Json>;

/** Converts every resource of a deployment, those of pending operations included. */
export function mapResources<From, To>(
  deployment: Deployment<From>,
  convert: (resource: Resource<From>) => Resource<To>,
): Deployment<To> {
  const { resources = [], pending_operations: pending, ...header } = deployment;
  return {
    ...header,
    resources: (resources ?? []).map((resource) => convert(resource)),
    ...(pending && {
      pending_operations: pending.map((operation) => ({ ...operation, resource: convert(operation.resource) })),
    }),
  };
}

export function createManifest(time: Date): Manifest {
  const version = `v${PULUMI_VERSION}`;
  return { time: time.toISOString(), magic: manifestMagic(version), version };
}

export function manifestMagic(version: string): string {
  return version === "" ? "" : createHash("sha256").update(version).digest("hex");
}

export function stackOutputs({ resources = [] }: StoredDeployment): JsonObject {
  return (
    resources.find(({ type, parent, delete: replaced }) => type === STACK_TYPE && !parent && !replaced)?.outputs ?? {}
  );
}
