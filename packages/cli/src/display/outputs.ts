// The stack's outputs, and how a run changes them.
import {
  diffValues,
  formatPropertyPath,
  getAtPath,
  getOwn,
  type Json,
  type StepMetadata,
  tryParsePropertyPath,
  type ValueChange,
} from "@purlin/model";
import type { Paint } from "../terminal.js";
import { changeLines } from "./properties.js";
import { oneLine, showValue } from "./values.js";

export interface Output {
  readonly name: string;
  readonly kind: "added" | "changed" | "removed" | "same";
  readonly before: Json | undefined;
  readonly after: Json | undefined;
  readonly changes: readonly ValueChange[];
}

const WORDS = { added: "to add", changed: "to change", removed: "to remove" } as const;

/** `step` is the end of the stack's own step. */
export function compareOutputs(step: StepMetadata | undefined): Output[] {
  const olds = step?.old?.outputs ?? {};
  const news = step?.new?.outputs ?? {};
  const byName = new Map<unknown, Map<string, ValueChange>>();
  // Two masked values look the same, so the engine names the paths that differ.
  const named = (step?.outputDiffs ?? []).map((text) => {
    const path = tryParsePropertyPath(text) ?? [text];
    const [before, after] = [olds, news].map((values) => getAtPath(values, path) as Json | undefined);
    return { path, before, after };
  });
  for (const change of [...named, ...diffValues(olds, news)]) {
    const changes = byName.get(change.path[0]) ?? new Map<string, ValueChange>();
    byName.set(change.path[0], changes.set(formatPropertyPath(change.path), change));
  }
  return Object.keys({ ...news, ...olds }).flatMap((name): Output[] => {
    const [before, after] = [getOwn(olds, name), getOwn(news, name)];
    const changes = [...(byName.get(name)?.values() ?? [])];
    if (changes.length === 0) return after === undefined ? [] : [{ name, kind: "same", before, after, changes }];
    const kind = before === undefined ? "added" : after === undefined ? "removed" : "changed";
    return [{ name, kind, before, after, changes }];
  });
}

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

/** What a JSON document says of the outputs that change. */
export function outputChanges(step: StepMetadata | undefined): Omit<Output, "changes">[] {
  return compareOutputs(step).flatMap(({ changes, ...output }) => (changes.length > 0 ? [output] : []));
}
