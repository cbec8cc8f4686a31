// The function with which a program says that it cannot tell yet which instances of a repeated resource it wants.
import { parseUrn, type Urn } from "@purlin/model";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import type { ResourceInvokeRequest, ResourceInvokeResponse } from "@purlin/protocol/pulumi/resource";
import type { Run } from "../run/run.js";

/** Its arguments are the resource's `type` and `name`. An instance is named `NAME` or `NAME-KEY`. */
export const UNDECIDED_TOKEN = "pulumi:purlin:undecidedRange";

/** Keeps the instances and their children from being shown as deleted, and warns that some may be missing. */
export function markUndecidedRange(
  { ledger, reporter, settings }: Pick<Run, "ledger" | "reporter" | "settings">,
  { args }: ResourceInvokeRequest,
): Partial<ResourceInvokeResponse> {
  const { type, name } = args ?? {};
  if (typeof type !== "string" || typeof name !== "string")
    return { failures: [{ property: "", reason: 'a "type" and a "name" are needed' }] };
  if (settings.operation === Operation.OPERATION_DESTROY) return { return: {} };
  const undecided = new Set<Urn | undefined>();
  for (const slot of ledger.base) {
    const { state } = slot;
    const isInstance = state.type === type && `${parseUrn(state.urn).name}-`.startsWith(`${name}-`);
    if (!isInstance && !undecided.has(state.parent)) continue;
    undecided.add(state.urn);
    slot.isUndecided = true;
  }
  if (settings.dryRun)
    reporter.log(
      "warning",
      `the instances of "${name}" (${type}) are not known yet, so the update may create, change or delete some that this preview does not show`,
    );
  return { return: {} };
}
