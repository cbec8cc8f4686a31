import { type DiffKind, mapValues, type PropertyDiff } from "@purlin/model";
import {
  type DiffResponse,
  DiffResponse_DiffChanges,
  type PropertyDiff as WirePropertyDiff,
} from "@purlin/protocol/pulumi/provider";
import type { ProviderDiff } from "../decide/diff.js";

/** In the order of their numbers. */
const DIFF_KINDS: readonly DiffKind[] = ["add", "add-replace", "delete", "delete-replace", "update", "update-replace"];

export function fromWireDiff(response: DiffResponse): ProviderDiff {
  const { DIFF_UNKNOWN, DIFF_SOME } = DiffResponse_DiffChanges;
  return {
    changed: response.changes === DIFF_UNKNOWN ? undefined : response.changes === DIFF_SOME,
    changedKeys: response.diffs,
    replaceKeys: response.replaces,
    detailed: response.hasDetailedDiff ? fromWireDetails(response.detailedDiff) : undefined,
    deleteBeforeReplace: response.deleteBeforeReplace,
  };
}

export function fromWireDetails(details: Readonly<Record<string, WirePropertyDiff>>): Record<string, PropertyDiff> {
  return mapValues(details, ({ kind, inputDiff }) => ({ diffKind: DIFF_KINDS[kind] ?? "update", inputDiff }));
}
