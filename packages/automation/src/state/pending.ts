import {
  type PendingOperation,
  type Json,
  PurlinError,
  type StoredDeployment,
  type StoredResource,
} from "@purlin/model";
import type { Stack } from "../stack.js";
import type { StateChange } from "./diff.js";
import { type EditOptions, editState } from "./edit.js";
import { readStoredState } from "./hold.js";
import { mendReferences } from "./repair.js";

export interface Settlement {
  /** Objects that do exist, by the URN of their create. */
  readonly adopt?: readonly (readonly [urn: string, id: string])[];
  /** Creates that made no object. `rest` stands for all that are not adopted. */
  readonly forget?: readonly string[] | "rest";
}

const isCreate = ({ type }: PendingOperation<Json>): boolean => type === "creating";

/** The creates that were cut off. One that has an ID is known to have made an object. */
export async function listPendingCreates(stack: Stack): Promise<StoredResource[]> {
  const { pending_operations: pending = [] } = await readStoredState(stack, { allowInvalid: true });
  return pending.filter(isCreate).map(({ resource }) => resource);
}

/** An adopted object may have no outputs until the next refresh. */
export function settlePendingCreates(
  stack: Stack,
  { adopt = [], forget = [] }: Settlement,
  options?: EditOptions,
): Promise<StateChange[]> {
  const change = ({ pending_operations: all = [], resources = [], ...header }: StoredDeployment): StoredDeployment => {
    let pending = all;
    let next = resources;
    for (const [urn, id] of adopt) {
      const candidates = pending.filter((operation) => isCreate(operation) && operation.resource.urn === urn);
      const found =
        candidates.find(({ resource }) => resource.id === id) ?? candidates.find(({ resource }) => !resource.id);
      if (!found)
        throw new PurlinError("RESOURCE_NOT_FOUND", `no create of ${urn} is in doubt that could have the ID "${id}"`, {
          hint: "`purlin preview` names those that are.",
        });
      pending = pending.filter((operation) => operation !== found);
      next = withAdopted(next, { ...found.resource, id });
    }
    pending = pending.filter(
      (operation) => !isCreate(operation) || (forget !== "rest" && !forget.includes(operation.resource.urn)),
    );
    return {
      ...header,
      resources: adopt.length > 0 ? mendReferences(next) : next,
      ...(pending.length > 0 && { pending_operations: pending }),
    };
  };
  return editState(stack, "Settled creates that were in doubt", change, options);
}

/** Where the URN has a live object already, that one stays current and the next update deletes the adopted one. */
function withAdopted(resources: readonly StoredResource[], adopted: StoredResource): StoredResource[] {
  const current = resources.find(({ urn, delete: replaced }) => urn === adopted.urn && !replaced);
  if (!current) return [...resources, adopted];
  if (current.pendingReplacement) return resources.map((resource) => (resource === current ? adopted : resource));
  return current.id === adopted.id ? [...resources] : [...resources, { ...adopted, delete: true }];
}
