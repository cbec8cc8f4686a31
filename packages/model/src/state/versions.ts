import { PurlinError } from "../error.js";
import { isJsonObject, isList, type Json, type JsonObject } from "../json.js";
import { SIGNATURES } from "../values/signatures.js";
import { someValue } from "../values/walk.js";
import type { StoredDeployment } from "./deployment.js";
import type { StoredResource } from "./resource.js";

const PLAIN_VERSION = 3;
const FEATURE_VERSION = 4;

const RESOURCE_FEATURES: Readonly<Record<string, (resource: StoredResource) => unknown>> = {
  extensionParameterization: (resource) => resource.extensionRef,
  hooks: (resource) => Object.keys(resource.resourceHooks ?? {}).length > 0,
  refreshBeforeUpdate: (resource) => resource.refreshBeforeUpdate,
  replaceWith: (resource) => resource.replaceWith?.length,
  taint: (resource) => resource.taint,
  views: (resource) => resource.viewOf,
};
const KNOWN_FEATURES = [...Object.keys(RESOURCE_FEATURES), "byteString", "snippets-prototype"];

/** The lowest version that can hold a deployment, so that as many releases of Pulumi as possible can read it. */
export function versionOf(
  deployment: StoredDeployment,
  hasHiddenByteStrings = false,
): { version: number; features?: string[] } {
  const { resources = [], snippets = [] } = deployment;
  const features = Object.keys(RESOURCE_FEATURES).filter((name) =>
    resources.some((resource) => RESOURCE_FEATURES[name]?.(resource)),
  );
  if (hasHiddenByteStrings || mentionsBytes(resources)) features.push("byteString");
  if (snippets.length > 0) features.push("snippets-prototype");
  return features.length > 0 ? { version: FEATURE_VERSION, features: features.sort() } : { version: PLAIN_VERSION };
}

/** A secret that is exported in plain has its signature inside a text. */
function mentionsBytes(resources: readonly StoredResource[]): boolean {
  return someValue(
    resources as unknown as Json,
    (value) => typeof value === "string" && value.includes(SIGNATURES.bytes),
  );
}

/** Checks the version and the shape of a deployment from a checkpoint or an export, and brings an old one up to date. */
export function readVersioned(
  { version, features }: JsonObject,
  deployment: Json | undefined,
  location: string,
): StoredDeployment {
  const unknown = isList(features)
    ? features.filter((name) => typeof name !== "string" || !KNOWN_FEATURES.includes(name))
    : [];
  if (typeof version === "number" && (version > FEATURE_VERSION || unknown.length > 0)) {
    const what =
      version > FEATURE_VERSION ? `is of version ${version}` : `uses the features ${JSON.stringify(unknown)}`;
    throw new PurlinError("STATE_TOO_NEW", `the state in ${location} ${what}, which this Purlin does not know`, {
      hint: "Upgrade Purlin.",
    });
  }
  const malformed = (problem: string): PurlinError =>
    new PurlinError("STATE_UNREADABLE", `the state in ${location} cannot be read: ${problem}`, {
      hint: "It should look like the output of `purlin stack export`.",
    });
  if (typeof version !== "number" || version < 1) throw malformed("it has no version");
  if (!isJsonObject(deployment)) throw malformed("it holds no deployment");

  const resources = deployment.resources ?? [];
  const pending = deployment.pending_operations ?? [];
  if (!isList(resources) || !isList(pending)) throw malformed("`resources` or `pending_operations` is not a list");
  const misfit = resources.findIndex((resource) => !isResource(resource));
  if (misfit >= 0) throw malformed(`resource ${misfit + 1} is malformed`);
  if (!pending.every((operation) => isJsonObject(operation) && isResource(operation.resource)))
    throw malformed("a pending operation is malformed");
  const { pending_operations, ...header } = deployment;
  const current = version === 1 ? (resources as JsonObject[]).map(({ defaults, ...resource }) => resource) : resources;
  return {
    ...header,
    resources: current,
    ...(pending.length > 0 && { pending_operations: pending }),
  } as unknown as StoredDeployment;
}

function isResource(value: Json | undefined): boolean {
  if (!isJsonObject(value) || typeof value.urn !== "string") return false;
  const isUrnList = (list: Json | undefined): boolean =>
    isList(list ?? []) && ((list ?? []) as Json[]).every((urn) => typeof urn === "string");
  const byProperty = value.propertyDependencies ?? {};
  return (
    [value.inputs, value.outputs].every((values) => isJsonObject(values ?? {})) &&
    [value.id, value.parent, value.provider, value.deletedWith].every((text) => typeof (text ?? "") === "string") &&
    isJsonObject(byProperty) &&
    [value.dependencies, value.replaceWith, value.aliases, ...Object.values(byProperty)].every(isUrnList)
  );
}
