import {
  formatUrn,
  isUrn,
  mapResources,
  parseUrn,
  PurlinError,
  referencedUrns,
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

/** A name will do where only one resource has it. */
export function findResource({ resources = [] }: StoredDeployment, urnOrName: string): StoredResource {
  const matches = resources.filter(({ urn }) => urn === urnOrName || (isUrn(urn) && parseUrn(urn).name === urnOrName));
  const urns = [...new Set(matches.map(({ urn }) => urn))];
  const found = matches.find((resource) => !resource.delete) ?? matches[0];
  if (found && urns.length === 1) return found;
  if (!found)
    throw new PurlinError("RESOURCE_NOT_FOUND", `the stack has no resource ${urnOrName}`, {
      hint: "`purlin stack --show-urns` lists them. Quote a URN, because a shell expands `$`.",
    });
  throw new PurlinError(
    "RESOURCE_AMBIGUOUS",
    `several resources are named "${urnOrName}":${urns.map((urn) => `\n  - ${urn}`).join("")}`,
    { hint: "Give the URN." },
  );
}

/** `all` stands for every resource. */
function chosen(state: StoredDeployment, which: readonly string[] | "all"): Set<Urn> {
  return new Set(
    which === "all" ? state.resources?.map(({ urn }) => urn) : which.map((text) => findResource(state, text).urn),
  );
}

export function setFlag(
  stack: Stack,
  flag: "protect" | "taint",
  value: boolean,
  which: readonly string[] | "all",
  options?: EditOptions,
): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => {
    const urns = chosen(state, which);
    const mark = (resource: StoredResource): StoredResource => {
      if (!urns.has(resource.urn) || resource.delete) return resource;
      const { [flag]: old, ...rest } = resource;
      return value ? { ...resource, [flag]: true } : rest;
    };
    return { ...state, resources: state.resources?.map(mark) };
  };
  return editState(stack, `${value ? "Set" : "Cleared"} ${flag}`, change, options);
}

/** Forgets resources. Their objects stay. */
export function deleteResources(
  stack: Stack,
  which: readonly string[] | "all",
  { evenProtected, withDependents, ...options }: EditOptions & OptionsOf<"state delete"> = {},
): Promise<StateChange[]> {
  const change = (state: StoredDeployment): StoredDeployment => {
    const urns = chosen(state, which);
    for (const resource of state.resources ?? []) {
      const needed = urns.has(resource.urn) ? undefined : [...referencedUrns(resource)].find((urn) => urns.has(urn));
      if (needed && !withDependents && !resource.viewOf) {
        throw new PurlinError(
          "TARGET_HAS_DEPENDENTS",
          `${needed} cannot be deleted while ${resource.urn} refers to it`,
          { hint: "Add --target-dependents to delete both." },
        );
      }
      if (needed) urns.add(resource.urn);
      if (urns.has(resource.urn) && resource.protect && !evenProtected) {
        throw new PurlinError("RESOURCE_PROTECTED", `${resource.urn} is protected`, {
          hint: "Run `purlin state unprotect` on it, or add --force.",
        });
      }
    }
    return { ...state, resources: state.resources?.filter(({ urn }) => !urns.has(urn)) };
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
    if (state.resources?.some((resource) => resource.urn === next))
      throw new PurlinError("DUPLICATE_URN", `the stack already has ${next}`, { hint: "Choose another name." });
    const renames = new Map([[urn, next]]);
    return mapResources(state, (resource) => renameResources([resource], renames)[0] ?? resource);
  };
  return editState(stack, "Renamed a resource", change, options);
}
