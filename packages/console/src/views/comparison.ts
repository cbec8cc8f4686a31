// What differs between two states. It needs no key, so it cannot see whether a secret has changed.
import {
  diffStates,
  isUrn,
  mapResources,
  parseUrn,
  referencedUrns,
  renameStackIn,
  STACK_TYPE,
  type StateChange,
  type StoredDeployment,
  type StoredResource,
} from "@purlin/model";
import type { Comparison, FieldChange, ResourceChange } from "../api.js";
import { entriesOf, Mask, nameOf, toFieldChange } from "./masking.js";
import { pageOf } from "./paging.js";
import { matcher } from "../layout/matching.js";
import type { Query } from "./source.js";

export function compare(before: StoredDeployment, after: StoredDeployment, query: Query): Comparison {
  const changes = changesBetween(underNameOf(after, before), after, new Mask(before, after));
  const counts = { added: 0, removed: 0, changed: 0 };
  for (const { kind } of changes) counts[kind]++;
  const matches = matcher(query.find);
  const page = pageOf(
    changes.filter(({ urn }) => matches(urn)),
    query,
  );
  const [from, to] = [before, after].map(
    (state) => stackOf(state) && `${stackOf(state)?.project}/${stackOf(state)?.stack}`,
  );
  return {
    ...page,
    items: page.items.map(toChange),
    counts,
    renamed: from && to && from !== to ? [from, to] : undefined,
  };
}

/** Gives the changes of one resource, which `urn` names as it is in any version of the stack. */
export function compareResource(before: StoredDeployment, after: StoredDeployment, urn: string): ResourceChange[] {
  const wanted = withoutStack(urn);
  const only = ({ resources }: StoredDeployment): StoredDeployment => ({
    resources: (resources ?? []).filter((resource) => withoutStack(resource.urn) === wanted),
  });
  const next = only(after);
  return changesBetween(underNameOf(next, only(before)), next, new Mask(before, after)).map(toChange);
}

function changesBetween(before: StoredDeployment, after: StoredDeployment, mask: Mask): StateChange[] {
  const [olds, news] = withoutEqualEntries(before, after).map((state) =>
    mapResources(state, (resource) => mask.resource(resource)),
  );
  const changes = diffStates(olds ?? {}, news ?? {});
  // Masked secrets all look alike, so a resource of which only a secret has changed is known by its time.
  const listed = new Set(changes.map(({ urn }) => urn));
  const times = new Map(
    olds?.resources?.filter((resource) => !resource.delete).map(({ urn, modified }) => [urn, modified]),
  );
  const touched = (news?.resources ?? []).filter(
    ({ urn, modified, delete: isReplaced }) =>
      !isReplaced &&
      !listed.has(urn) &&
      Date.parse(modified ?? "") > 0 &&
      Date.parse(modified ?? "") !== Date.parse(times.get(urn) ?? ""),
  );
  return [...changes, ...touched.map(({ urn }): StateChange => ({ urn, kind: "changed", fields: [] }))];
}

/** Most entries of two versions are equal, and that is much quicker to find than a diff. */
function withoutEqualEntries(before: StoredDeployment, after: StoredDeployment): StoredDeployment[] {
  const olds = new Map((before.resources ?? []).map((resource) => [resource.urn, resource]));
  const equal = new Set<StoredResource>();
  for (const resource of after.resources ?? []) {
    const old = olds.get(resource.urn);
    if (old && !equal.has(old) && isSameJson(old, resource)) equal.add(old).add(resource);
  }
  return [before, after].map((state) => ({
    ...state,
    resources: (state.resources ?? []).filter((resource) => !equal.has(resource)),
  }));
}

/** Several times quicker than Node's deep comparison, which also has to allow for cycles and classes. */
function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const keys = Object.keys(a) as (keyof typeof a)[];
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && isSameJson(a[key], b[key]))
  );
}

/** Gives `state` the stack's name that `model` has, so that a rename alone changes no resource. */
function underNameOf(model: StoredDeployment, state: StoredDeployment): StoredDeployment {
  const [from, to] = [stackOf(state), stackOf(model)];
  if (!from || !to || (from.project === to.project && from.stack === to.stack)) return state;
  const isValid = entriesOf(state).every((resource) => [resource.urn, ...referencedUrns(resource)].every(isUrn));
  return isValid ? renameStackIn(state, to) : state;
}

function stackOf({ resources }: StoredDeployment): { project: string; stack: string } | undefined {
  const urn = resources?.[0]?.urn ?? "";
  return isUrn(urn) ? parseUrn(urn) : undefined;
}

function withoutStack(urn: string): string {
  if (!isUrn(urn)) return urn;
  const { qualifiedType, name } = parseUrn(urn);
  return qualifiedType === STACK_TYPE ? STACK_TYPE : `${qualifiedType}::${name}`;
}

function toChange({ urn, kind, role, fields }: StateChange): ResourceChange {
  return { ...nameOf(urn), kind, role, fields: withoutEchoes(fields.map(toFieldChange)) };
}

/** Most outputs repeat an input. A change that is the same in both is listed once. */
function withoutEchoes(fields: readonly FieldChange[]): FieldChange[] {
  const byPath = new Map(fields.map((field) => [field.path, field]));
  return fields.flatMap((field) => {
    const path = field.path.replace(/^(in|out)puts/, (_, side) => (side === "in" ? "outputs" : "inputs"));
    if (path === field.path || !isSameJson({ ...field, path }, byPath.get(path))) return field;
    return path.startsWith("outputs") ? { ...field, path: `${field.path}, ${path}` } : [];
  });
}
