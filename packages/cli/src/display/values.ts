import { oneLine, printable } from "@purlin/display";
import type { ProgressEvent } from "@purlin/model";

export { oneLine, printable, printableJson, printableOutput, shortened, showValue } from "@purlin/display";

/** Formats rows as a table, with each column as wide as its widest cell. Only the last column may have several lines. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  return rows
    .map((row) =>
      row
        .map((cell, column) =>
          (column + 1 < row.length ? oneLine(cell) : printable(cell).replaceAll("\n", "\n    ")).padEnd(
            Math.min(widths[column] ?? 0, 80),
          ),
        )
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

export function describeDownload({ message, received, total }: ProgressEvent): string {
  return `${printable(message)}: ${megabytes(received)}${total > 0 ? ` of ${megabytes(total)}` : ""}`;
}
