// The lines for the stack's outputs.
import type { Output } from "../events/output-changes.js";
import type { Paint } from "../terminal.js";
import { changeLines } from "./properties.js";
import { oneLine, showValue } from "./values.js";

const WORDS = { added: "to add", changed: "to change", removed: "to remove" } as const;

/** Each output that stays is shown whole. What changes inside a structure or a long text is listed below it. */
export function outputLines(outputs: readonly Output[], paint: Paint, whole: boolean): string[] {
  const indent = outputs.some(({ kind }) => kind !== "same") ? "    " : "  ";
  const lines = outputs.flatMap(({ name: key, kind, before, after, changes }) => {
    const [name, value] = [oneLine(key), showValue(after, true)];
    if (kind === "same") return `${indent}${name}: ${value}`;
    if (kind === "added") return paint("green", `  + ${name}: ${value}`);
    if (kind === "removed") return paint("red", `  - ${name}: ${showValue(before, whole)}`);
    const details = changes.flatMap((change) => changeLines(change, paint, whole));
    return details.length === 1 && changes[0]?.path.length === 1
      ? paint("yellow", `  ~ ${name}: ${showValue(before, whole)} => ${value}`)
      : [paint("yellow", `  ~ ${name}: ${value}`), ...details];
  });
  return lines.length > 0 ? [paint("bold", "Outputs:"), ...lines, ""] : [];
}

/** As in "1 output to add, 2 outputs to remove". */
export function outputCounts(outputs: readonly Output[]): string {
  const parts = Object.entries(WORDS).flatMap(([kind, words]) => {
    const { length } = outputs.filter((output) => output.kind === kind);
    return length > 0 ? [`${length} ${length === 1 ? "output" : "outputs"} ${words}`] : [];
  });
  return parts.join(", ");
}
