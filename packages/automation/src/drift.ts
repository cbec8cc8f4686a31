import {
  formatPropertyPath,
  type Json,
  maskSecrets,
  parsePropertyPath,
  pathContains,
  type StepMetadata,
  tryParsePropertyPath,
  type Urn,
} from "@purlin/model";
import { refresh } from "./deploy/operations.js";
import type { RunOptions } from "./deploy/options.js";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "./stack.js";
import { diffValues, type ValueChange } from "./state/diff.js";

export interface Drift {
  readonly urn: Urn;
  readonly kind: "changed" | "deleted";
  /** Secrets are masked. */
  readonly properties: readonly {
    readonly path: string;
    readonly recorded?: Json | undefined;
    readonly actual?: Json | undefined;
  }[];
}

/**
 * Returns what has changed outside Purlin, and writes nothing. `ignore` has property paths, which may have wildcards.
 */
export async function detectDrift(
  stack: Stack,
  options: OptionsOf<"drift"> & Omit<RunOptions, "confirm"> = {},
): Promise<Drift[]> {
  const ignored = (options.ignore ?? []).map(parsePropertyPath);
  const found: Drift[] = [];
  const onEvent: RunOptions["onEvent"] = (event, phase) => {
    options.onEvent?.(event, phase);
    const step = event.resOutputsEvent?.metadata;
    if (!step?.old?.custom || step.old.external || step.old.delete || step.op === "same") return;
    if (step.op === "delete") return void found.push({ urn: step.urn, kind: "deleted", properties: [] });
    const changes = changesOf(step);
    const kept = changes.filter(({ path }) => !ignored.some((pattern) => pathContains(pattern, path)));
    const properties = kept.map(({ path, before, after }) =>
      maskSecrets({ path: formatPropertyPath(path), recorded: before, actual: after }),
    );
    if (kept.length > 0 || changes.length === 0) found.push({ urn: step.urn, kind: "changed", properties });
  };
  await refresh(stack, { ...options, previewOnly: true, showSecrets: false, onEvent });
  return found.sort((a, b) => (a.urn < b.urn ? -1 : 1));
}

/** Returns the changed values under the paths that the provider reports. A masked change has a path and no values. */
function changesOf({ old, new: now, detailedDiff, diffs = [] }: StepMetadata): ValueChange[] {
  const visible = diffValues({ ...old?.inputs, ...old?.outputs }, { ...now?.inputs, ...now?.outputs });
  const named = (detailedDiff ? Object.keys(detailedDiff) : diffs).map((text) => tryParsePropertyPath(text) ?? [text]);
  if (named.length === 0) return visible;
  return named.flatMap((path) => {
    const inside = visible.filter((change) => pathContains(path, change.path));
    return inside.length > 0 ? inside : [{ path, before: undefined, after: undefined }];
  });
}
