// The lines for what changes inside a resource.
import { type Change, changesOfStep, lineDiffOf, oneLine, shortened } from "@purlin/display";
import { formatPropertyPath, type StepMetadata } from "@purlin/model";
import type { Paint } from "../terminal.js";
import { changeLine } from "./changes.js";

const MOST_DIFF_LINES = 40;

export function propertyLines(
  step: StepMetadata,
  paint: Paint,
  { whole, isFinding }: { whole: boolean; isFinding: boolean },
): string[] {
  return changesOfStep(step, isFinding).flatMap((change) => changeLines(change, paint, whole));
}

export function changeLines(change: Change, paint: Paint, whole: boolean): string[] {
  const { path, remark = "" } = change;
  const diff = lineDiffOf(change);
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
