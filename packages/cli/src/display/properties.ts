// What changes inside a resource.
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
import type { Paint } from "../terminal.js";
import { changeLine, type ShownChange } from "./changes.js";
import { diffTexts } from "./text-diff.js";
import { oneLine, shortened } from "./values.js";

type Change = ShownChange & { readonly path: PropertyPath };

const MOST_DIFF_LINES = 40;

export function propertyLines(
  step: StepMetadata,
  paint: Paint,
  { whole, isFinding }: { whole: boolean; isFinding: boolean },
): string[] {
  const hidden = (step.new?.hideDiffs ?? []).map(pathOf);
  const overlaps = (path: PropertyPath): boolean =>
    hidden.some((pattern) => pathContains(pattern, path) || pathContains(path, pattern));
  return changesOf(step, isFinding).flatMap((change) =>
    changeLines({ ...change, hidden: overlaps(change.path) }, paint, whole),
  );
}

/**
 * Returns the changes at the paths that the provider reports, which may overlap. If it reports none, compares the
 * inputs.
 */
function changesOf({ old, new: next, detailedDiff, diffs, keys = [] }: StepMetadata, isFinding: boolean): Change[] {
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

export function changeLines(change: Change, paint: Paint, whole: boolean): string[] {
  const { path, before, after, hidden, remark = "" } = change;
  const areTexts = typeof before === "string" && typeof after === "string" && after !== UNKNOWN_SENTINELS.string;
  const diff = areTexts && !hidden && before !== after ? diffTexts(before, after) : undefined;
  if (!diff) return [changeLine(change, paint, whole)];
  const shown = whole ? diff.lines : diff.lines.slice(0, MOST_DIFF_LINES);
  const left = diff.lines.length - shown.length;
  return [
    paint("yellow", `      ~ ${oneLine(formatPropertyPath(path))}${diff.format === "JSON" ? " (JSON)" : ""}:`) +
      paint("alarm", remark),
    ...shown.map((line) =>
      paint(
        line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim",
        `          ${line.slice(0, 1)} ${shortened(oneLine(line.slice(1)), whole)}`,
      ),
    ),
    ...(left > 0 ? [paint("dim", `            … ${left} more lines, which --show-full-output shows`)] : []),
  ];
}

function pathOf(text: string): PropertyPath {
  return tryParsePropertyPath(text) ?? [text];
}
