import { errorFromDetail, PurlinError } from "@purlin/model";
import { type DeployResult, DeployStatus } from "@purlin/protocol/purlin/v1/deployment";
import type { DeployOutcome } from "./options.js";

/** Returns the outcome of a run that succeeded, or throws. The error's `cause` is the first thing that went wrong. */
export function outcomeOf(
  { status, error, resourceChanges, planJson }: DeployResult,
  what: string,
  expectNoChanges?: boolean,
): DeployOutcome {
  const cause = error && errorFromDetail(error);
  if (status === DeployStatus.DEPLOY_STATUS_CANCELLED)
    throw new PurlinError("CANCELLED", `${what} cancelled`, { cause });
  if (status !== DeployStatus.DEPLOY_STATUS_SUCCEEDED) {
    // A preview takes no lock, so these two first show up in the engine. They are thrown as they are, for their exit
    // codes.
    if (cause?.code === "STACK_NOT_FOUND" || cause?.code === "STORE_DENIED") throw cause;
    if (cause?.code === "RESOURCE_AWAITING")
      throw new PurlinError(cause.code, `${what} is incomplete, because a resource is not ready yet`, { cause });
    throw new PurlinError("DEPLOYMENT_FAILED", `${what} failed`, { cause });
  }
  if (expectNoChanges && Object.keys(resourceChanges).some((op) => op !== "same" && op !== "read")) {
    throw new PurlinError(
      "UNEXPECTED_CHANGES",
      `no changes were expected but changes ${what === "preview" ? "were proposed" : "occurred"}`,
    );
  }
  return { resourceChanges: { ...resourceChanges }, planJson };
}
