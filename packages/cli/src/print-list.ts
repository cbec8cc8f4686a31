import { type Session, wantsJson } from "./command.js";
import { table } from "./display/values.js";

/** Prints a table, or JSON if a flag asks for that. */
export function printList<T>(
  { terminal }: Session,
  flags: Parameters<typeof wantsJson>[0],
  items: readonly T[],
  headings: string[],
  row: (item: T) => string[],
): void {
  if (wantsJson(flags)) terminal.printJson(items);
  else terminal.print(table([headings, ...items.map(row)]));
}
