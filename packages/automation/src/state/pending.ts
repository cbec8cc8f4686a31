import {
  type Json,
  listObjects,
  type PendingOperation,
  PurlinError,
  type StoredDeployment,
  type StoredResource,
  withAdoptedObjects,
} from "@purlin/model";
import type { Stack } from "../stack.js";
import type { StateChange } from "./diff.js";
import { type EditOptions, editState } from "./edit.js";
import { readStoredState } from "./update.js";
import { mendReferences } from "./repair.js";

export interface Settlement {
  /** Objects that do exist, by the URN of their create. */
  readonly adopt?: readonly (readonly [urn: string, id: string])[];
  /**
   * Creates to forget, one for each item: a URN, or `URN::ID` for one that has an ID. `rest` stands for all that are not
   * adopted and have no ID, since one with an ID is known to have made an object.
   */
  readonly forget?: readonly string[] | "rest";
}

const KEPT_CREATES =
  "these creates are known to have made objects, so they stay on record. " +
  "Adopt each with --import-pending-creates URN ID, and the refresh drops it if it is gone:";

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
      if (id === "") throw new PurlinError("USAGE", `the ID to adopt for ${urn} is empty`);
      const candidates = pending.filter((operation) => isCreate(operation) && operation.resource.urn === urn);
      const found =
        candidates.find(({ resource }) => resource.id === id) ?? candidates.find(({ resource }) => !resource.id);
      // It was adopted before, or its outcome was saved on this machine and has been recorded.
      if (!found && next.some((resource) => resource.urn === urn && resource.id === id)) continue;
      if (!found)
        throw new PurlinError("RESOURCE_NOT_FOUND", `no create of ${urn} is in doubt that could have the ID "${id}"`, {
          hint: "`purlin preview` names those that are.",
        });
      pending = pending.filter((operation) => operation !== found);
      next = withAdoptedObjects(next, [{ ...found.resource, id }]);
    }
    for (const text of forget === "rest" ? [] : forget) {
      const creates = pending.filter(isCreate);
      const found =
        creates.find(({ resource: { urn, id } }) => (id ? `${urn}::${id}` : urn) === text) ??
        creates.find(({ resource }) => resource.urn === text);
      pending = pending.filter((operation) => operation !== found);
    }
    if (forget === "rest") {
      pending = pending.filter((operation) => !isCreate(operation) || operation.resource.id);
      const known = pending.filter(isCreate).map(({ resource }) => resource);
      if (known.length > 0) stack.workspace.notify(`${KEPT_CREATES}${listObjects(known)}`);
    }
    return {
      ...header,
      resources: adopt.length > 0 ? mendReferences(next) : next,
      ...(pending.length > 0 && { pending_operations: pending }),
    };
  };
  return editState(stack, "Settled creates that were in doubt", change, options);
}
