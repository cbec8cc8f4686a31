// The mark on a state that was exported to a role below `read`, and so is incomplete.
import { getOwn, STACK_TYPE, type StoredDeployment, type StoredResource } from "@purlin/model";
import { badRequest } from "./refusal.js";

/** An input of the root resource, where it survives an export by Purlin and by Pulumi. */
export const REDACTED = "purlin:redacted";

/** Storing such a state would lose the secrets or the resources that were left out of it. */
export function refuseRedacted({ resources = [] }: StoredDeployment): void {
  if (getOwn(resources.find(isRoot)?.inputs ?? {}, REDACTED) === undefined) return;
  throw badRequest("this state is incomplete, because it was exported without the role read. Export it with that role");
}

export function isRoot({ type, parent, delete: isReplaced }: StoredResource): boolean {
  return type === STACK_TYPE && !parent && !isReplaced;
}
