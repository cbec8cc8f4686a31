import {
  edgesOf,
  formatProviderReference,
  formatUrn,
  isUrn,
  mapResources,
  orderResources,
  parseUrn,
  PurlinError,
  renameResources,
  STACK_TYPE,
  type StoredDeployment,
  type StoredResource,
  type Urn,
} from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "../stack.js";
import type { StateChange } from "./diff.js";
import { type EditOptions, editState } from "./edit.js";
import { findEntries, findObject, findResource } from "./select.js";

export function setFlag(
  stack: Stack,
  flag: "protect" | "taint",
  value: boolean,
  which: readonly string[] | "all",
  options?: EditOptions,
): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => {
    // A flag is cleared on every entry of a URN, so that a replaced object which is protected can be deleted too.
    const pick = (text: string): StoredResource[] => (value ? [findResource(state, text)] : findEntries(state, text));
    const all = (state.resources ?? []).filter((resource) => !value || !resource.delete);
    const entries = new Set(which === "all" ? all : which.flatMap(pick));
    const mark = (resource: StoredResource): StoredResource => {
      if (!entries.has(resource)) return resource;
      const { [flag]: old, ...rest } = resource;
      return value ? { ...resource, [flag]: true } : rest;
    };
    return { ...state, resources: state.resources?.map(mark) };
  };
  return editState(stack, `${value ? "Set" : "Cleared"} ${flag}`, change, options);
}

/** Forgets resources. Their objects stay. Where a URN has several objects, name each as `URN::ID`. */
export function deleteResources(
  stack: Stack,
  which: readonly string[] | "all",
  { evenProtected, withDependents, ...options }: EditOptions & OptionsOf<"state delete"> = {},
): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => {
    const { resources = [], pending_operations: operations = [], ...header } = state;
    const removed = new Set(which === "all" ? resources : which.flatMap((text) => findObject(state, text)));
    // What later entries can no longer refer to: URNs whose live entry goes, and references to providers.
    const gone = new Set<string>();
    const kept = new Set<string>();
    const live = new Set(resources.flatMap((entry) => (entry.delete || removed.has(entry) ? [] : entry.urn)));
    for (const resource of resources) {
      const isLost = (urn: Urn): boolean =>
        gone.has(urn) && !(resource.delete ? kept.has(urn) || live.has(urn) : live.has(urn));
      const { urn, id = "", provider = "" } = resource;
      const needed = gone.has(provider) ? provider : edgesOf(resource).find((edge) => isLost(edge.urn))?.urn;
      if (needed && !removed.has(resource) && !withDependents && !resource.viewOf) {
        throw new PurlinError("TARGET_HAS_DEPENDENTS", `${needed} cannot be deleted while ${urn} refers to it`, {
          hint: "Add --target-dependents to delete both.",
        });
      }
      if (needed) removed.add(resource);
      if (!removed.has(resource)) {
        kept.add(urn);
        continue;
      }
      if (resource.protect && !evenProtected) {
        throw new PurlinError("RESOURCE_PROTECTED", `${urn} is protected`, {
          hint: "Run `purlin state unprotect` on it, or add --force.",
        });
      }
      if (!resource.delete) live.delete(urn);
      gone.add(urn).add(formatProviderReference({ urn, id }));
    }
    // A create in doubt is another object, and stays on record.
    const pending = operations.filter(
      ({ type, resource: { urn, id = "" } }) => type === "creating" || !gone.has(formatProviderReference({ urn, id })),
    );
    return {
      ...header,
      resources: orderResources(resources.filter((resource) => !removed.has(resource))),
      ...(pending.length > 0 && { pending_operations: pending }),
    };
  };
  return editState(stack, "Deleted resources from the state", change, options);
}

export function renameResource(
  stack: Stack,
  urnOrName: string,
  newName: string,
  options?: EditOptions,
): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => {
    const { urn, type } = findResource(state, urnOrName);
    const old = parseUrn(urn);
    const next = isUrn(newName) ? newName : formatUrn({ ...old, name: newName });
    if (type === STACK_TYPE || newName === "" || formatUrn({ ...parseUrn(next), name: old.name }) !== urn) {
      throw new PurlinError("INVALID_URN", `${urn} cannot become ${next}`, {
        hint: "Only the name can change here. For a type or a parent use `aliases`, and for the stack `purlin stack rename`.",
      });
    }
    const pending = state.pending_operations?.map(({ resource }) => resource) ?? [];
    if ([...(state.resources ?? []), ...pending].some((resource) => resource.urn === next))
      throw new PurlinError("DUPLICATE_URN", `the stack already has ${next}`, { hint: "Choose another name." });
    const renames = new Map([[urn, next]]);
    return mapResources(state, (resource) => renameResources([resource], renames)[0] ?? resource);
  };
  return editState(stack, "Renamed a resource", change, options);
}
