import type { Range } from "./source.js";

export interface Diagnostic {
  readonly severity: "error" | "warning";
  readonly message: string;
  /** What to do next. */
  readonly hint?: string | undefined;
  readonly range: Range;
}

const EXCERPT_WIDTH = 120;

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** Prints each diagnostic with its file, line and column, the source line with the range underlined, and the hint. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.map(formatDiagnostic).join("\n\n");
}

function formatDiagnostic({ severity, message, hint, range }: Diagnostic): string {
  const advice = hint ? [`  ${hint}`] : [];
  if (range.file.name === "") return [`${severity}: ${message}`, ...advice].join("\n");
  const { line, column } = range.file.position(range.start);
  const end = range.file.position(range.end);
  // Control characters would misalign the underline, or send commands to the terminal.
  const characters = [...range.file.line(line).replace(/\p{Cc}/gu, " ")];
  const from = column > EXCERPT_WIDTH - 20 ? column - EXCERPT_WIDTH / 2 : 0;
  const shown = characters.slice(from, from + EXCERPT_WIDTH);
  const before = column - 1 - from;
  const width = Math.min(end.line === line ? end.column - column : Infinity, shown.length - before);
  return [
    `${range.file.name}:${line}:${column}: ${severity}: ${message}`,
    `  ${line} | ${shown.join("")}`.trimEnd(),
    `  ${" ".repeat(String(line).length)} | ${" ".repeat(before)}${"^".repeat(Math.max(width, 1))}`,
    ...advice,
  ].join("\n");
}

/** Returns a hint with the most similar of the names, if one is similar enough. */
export function didYouMean(name: string, names: Iterable<string>): string | undefined {
  if (name.length > 200) return undefined;
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(name.length / 3)) + 1;
  for (const candidate of names) {
    if (Math.abs(candidate.length - name.length) >= limit) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < limit && distance < name.length) [best, limit] = [candidate, distance];
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++)
      row.push(Math.min((row[j] ?? 0) + 1, (above[j + 1] ?? 0) + 1, (above[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    above = row;
  }
  return above[b.length] ?? 0;
}
