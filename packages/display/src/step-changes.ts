// What a step changes inside its resource.
import {
  diffValues,
  formatPropertyPath,
  getAtPath,
  type Json,
  pathContains,
  type PropertyPath,
  type StepMetadata,
  tryParsePropertyPath,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import { diffTexts } from "./text-diff.js";

export interface Change {
  readonly path: PropertyPath;
  readonly before?: Json | undefined;
  readonly after?: Json | undefined;
  readonly remark?: string | undefined;
  /** The program has asked that its values are not shown. */
  readonly hidden?: boolean;
}

/** `isFinding` is set for what a refresh has found, which is in the outputs. */
export function changesOfStep(step: StepMetadata, isFinding: boolean): Change[] {
  const hidden = (step.new?.hideDiffs ?? []).map(pathOf);
  return reportedChanges(step, isFinding).map((change) => ({
    ...change,
    hidden: hidden.some((pattern) => pathContains(pattern, change.path) || pathContains(change.path, pattern)),
  }));
}

/** Returns the line diff of a change from one text to another, or undefined if its values are better shown whole. */
export function lineDiffOf({ before, after, hidden }: Change): ReturnType<typeof diffTexts> {
  const areTexts = typeof before === "string" && typeof after === "string" && after !== UNKNOWN_SENTINELS.string;
  return areTexts && !hidden && before !== after ? diffTexts(before, after) : undefined;
}

/**
 * Returns the changes at the paths that the provider reports, which may overlap. If it reports none, compares the
 * inputs.
 */
function reportedChanges(
  { old, new: next, detailedDiff, diffs, keys = [] }: StepMetadata,
  isFinding: boolean,
): Change[] {
  if (!next) return [];
  const before = isFinding ? { ...old?.inputs, ...old?.outputs } : { ...old?.outputs, ...old?.inputs };
  const after = isFinding ? { ...next.inputs, ...next.outputs } : (next.inputs ?? {});
  const named =
    detailedDiff && Object.keys(detailedDiff).length > 0 ? Object.keys(detailedDiff) : [...(diffs ?? []), ...keys];
  if (named.length === 0) return diffValues(old?.inputs ?? {}, next.inputs ?? {});
  const forces = (text: string): boolean => detailedDiff?.[text]?.diffKind.endsWith("-replace") || keys.includes(text);
  const changes = new Map<string, Change>();
  for (const text of named) {
    const path = pathOf(text);
    const [from, to] = [before, after].map((values) => getAtPath(values, path) as Json | undefined);
    const parts = diffValues(from, to, path);
    for (const part of parts.length > 0 ? parts : [{ path, before: from, after: to }]) {
      const key = formatPropertyPath(part.path);
      changes.set(key, { ...part, remark: forces(text) ? " (forces replacement)" : changes.get(key)?.remark });
    }
  }
  return [...changes.values()];
}

function pathOf(text: string): PropertyPath {
  return tryParsePropertyPath(text) ?? [text];
}
