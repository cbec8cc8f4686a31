import { PurlinError } from "@purlin/model";

export interface Position {
  /** From 1, like `column`. */
  readonly line: number;
  readonly column: number;
  readonly byte: number;
}

/** A stretch of a document, in the shape of the server's API. */
export interface Range {
  readonly environment: string;
  /** Set if the document is a file. */
  readonly file?: string | undefined;
  readonly begin: Position;
  readonly end: Position;
}

export interface Diagnostic {
  readonly range?: Range | undefined;
  readonly summary: string;
  /** What to do next. */
  readonly detail?: string | undefined;
  readonly severity?: "error" | "warning" | undefined;
}

export type Report = (range: Range, summary: string, detail?: string) => void;

const MOST_SHOWN = 50;

export function isError({ severity }: Diagnostic): boolean {
  return severity !== "warning";
}

/** Returns `file:line:column`, with the environment's name where there is no file. */
export function placeOf({ environment, file, begin }: Range): string {
  return `${file ?? environment}:${begin.line}:${begin.column}`;
}

/** Throws one error that lists all errors. Each warning goes to `warn`. */
export function assertNoErrors(diagnostics: readonly Diagnostic[], warn?: (message: string) => void): void {
  const describe = ({ range, summary }: Diagnostic): string => (range ? `${placeOf(range)}: ${summary}` : summary);
  for (const warning of diagnostics) if (!isError(warning)) warn?.(describe(warning));
  const errors = diagnostics.filter(isError).sort(byPlace);
  if (errors.length === 0) return;
  const lines = [...new Set(errors.map(describe))];
  const listed = [...lines.slice(0, MOST_SHOWN), ...(lines.length > MOST_SHOWN ? ["and more"] : [])];
  const message = lines.length === 1 ? lines : [`the environment has ${lines.length} errors:`, ...listed];
  const hints = new Set(errors.slice(0, MOST_SHOWN).flatMap(({ detail }) => detail || []));
  throw new PurlinError("ENVIRONMENT_INVALID", message.join("\n  "), { hint: [...hints].join(" ") || undefined });
}

function byPlace({ range: a }: Diagnostic, { range: b }: Diagnostic): number {
  return (a?.environment ?? "").localeCompare(b?.environment ?? "") || (a?.begin.byte ?? 0) - (b?.begin.byte ?? 0);
}
