// The views of one state.
import {
  edgesOf,
  stackOutputs,
  type StoredDeployment,
  type StoredResource,
  tryParseProviderReference,
} from "@purlin/model";
import type { OutlineEntry, Overview, ResourceDetails, ResourceName } from "../api.js";
import { Mask, nameOf, toEntries } from "./masking.js";
import { ViewError } from "./source.js";

const MARKS = {
  protect: "protected",
  taint: "tainted",
  external: "read only",
  retainOnDelete: "retained",
  pendingReplacement: "to be replaced",
  delete: "to be deleted",
} as const;

export function overviewOf(state: StoredDeployment): Overview {
  return {
    outputs: toEntries(new Mask(state).value(stackOutputs(state))),
    pending: (state.pending_operations ?? []).map(({ resource, type }) => ({
      ...nameOf(resource.urn),
      operation: type,
    })),
  };
}

/** Lists all resources without their values. */
export function outlineOf(state: StoredDeployment): OutlineEntry[] {
  const resources = state.resources ?? [];
  const mask = new Mask(state);
  const positions = new Map<string, number>();
  resources.forEach(({ urn, delete: isReplaced }, position) => {
    if (!isReplaced || !positions.has(urn)) positions.set(urn, position);
  });
  return resources.map((resource) => {
    const needs = dependenciesOf(resource).flatMap((urn) => positions.get(urn) ?? []);
    const marks = marksOf(resource);
    return {
      ...nameOf(resource.urn),
      id: mask.value(resource.id),
      parent: positions.get(resource.parent ?? ""),
      needs: needs.length > 0 ? needs : undefined,
      marks: marks.length > 0 ? marks : undefined,
      isComponent: !resource.custom || undefined,
    };
  });
}

export function detailsOf(state: StoredDeployment, urn: string | undefined): ResourceDetails {
  const resources = state.resources ?? [];
  const entries = resources.filter((entry) => entry.urn === urn);
  const stored = entries.find((entry) => !entry.delete) ?? entries[0];
  if (!stored) throw new ViewError(404, "Not Found: the stack has no such resource now");
  const mask = new Mask(state);
  const resource = mask.resource(stored);
  const those = (test: (other: StoredResource) => boolean): ResourceName[] =>
    [...new Set(resources.filter(test).map((other) => other.urn))].map(nameOf);
  const provider = providerOf(resource);
  return {
    ...nameOf(resource.urn),
    id: resource.id,
    marks: marksOf(resource),
    created: Date.parse(resource.created ?? "") || undefined,
    modified: Date.parse(resource.modified ?? "") || undefined,
    source: resource.sourcePosition?.replace(/^project:\/+/, "").replace("#", ":"),
    problems: resource.initErrors ?? [],
    inputs: toEntries(resource.inputs ?? {}),
    outputs: toEntries(resource.outputs ?? {}),
    replacedIds: entries.filter((entry) => entry !== stored).map(({ id }) => mask.value(id) ?? ""),
    relations: {
      parent: resource.parent ? [nameOf(resource.parent)] : [],
      provider: provider ? [nameOf(provider)] : [],
      children: those(({ parent }) => parent === urn),
      dependencies: dependenciesOf(resource).map(nameOf),
      dependents: those((other) => providerOf(other) === urn || dependenciesOf(other).includes(resource.urn)),
    },
  };
}

function dependenciesOf(resource: StoredResource): string[] {
  return [...new Set(edgesOf(resource).flatMap(({ kind, urn }) => (kind === "parent" ? [] : urn)))];
}

function providerOf({ provider }: StoredResource): string | undefined {
  return provider ? tryParseProviderReference(provider)?.urn : undefined;
}

function marksOf(resource: StoredResource): string[] {
  const marks = Object.entries(MARKS).flatMap(([field, mark]) => (resource[field as keyof typeof MARKS] ? mark : []));
  return resource.initErrors?.length ? [...marks, "not ready"] : marks;
}
