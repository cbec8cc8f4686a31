// How runs and what belongs to them are printed.
import { type Session, wantsJson } from "../command.js";
import { oneLine, table } from "../display/values.js";

type Format = Parameters<typeof wantsJson>[0];
type Field = readonly [label: string, value: string | number | boolean | undefined];

/** Prints `json` if a flag asks for it, and otherwise the fields that have a value. */
export function printFields({ terminal }: Session, flags: Format, json: unknown, fields: readonly Field[]): void {
  const rows = fields.flatMap(([label, value = ""]) =>
    value === "" ? [] : [[label && `${label}:`, typeof value === "boolean" ? yesOrNo(value) : oneLine(String(value))]],
  );
  if (wantsJson(flags)) terminal.printJson(json);
  else terminal.print(table(rows));
}

/** Prints `json` if a flag asks for it, and otherwise a table whose first row has the headings. */
export function printTable({ terminal }: Session, flags: Format, json: unknown, rows: string[][], total = 0): void {
  if (wantsJson(flags)) return terminal.printJson(json);
  terminal.print(table(rows.map((row) => row.map(oneLine))));
  if (total > rows.length - 1) terminal.note(`These are ${rows.length - 1} of ${total}. --all lists the rest too.`);
}

export function yesOrNo(value: boolean): string {
  return value ? "yes" : "no";
}

/** As in "2 create, 1 update". */
export function describeChanges(changes: Readonly<Record<string, number>> | undefined): string {
  if (!changes) return "";
  const made = Object.entries(changes).filter(([op, count]) => op !== "same" && count > 0);
  return made.map(([op, count]) => `${count} ${op}`).join(", ") || "none";
}
