// The end of a run: objects that are not where the program wants them.
import { nameOf } from "@purlin/display";
import type { SummaryEvent } from "@purlin/model";
import { oneLine } from "./values.js";
import type { Style } from "./wording.js";

/** For each reason. The event has all of them. */
const MOST_WITHHELD = 20;
const UNDECIDED = "Not known yet. The update deletes these, unless the program declares them once it has its outputs:";

export function leftoverLines(
  { gone = [], withheld = [], undecided = [] }: SummaryEvent,
  { paint, urns, preview }: Style,
): string[] {
  const names = (list: readonly string[]): string[] => list.map((urn) => `  ${nameOf(urn, urns)}`);
  const byReason = new Map<string, string[]>();
  for (const { urn, because } of withheld) {
    if (!byReason.has(because)) byReason.set(because, []);
    byReason.get(because)?.push(urn);
  }
  const goneTitle = preview
    ? "This deletes, and may not create again:"
    : "Deleted, and not created again. The next `up` creates:";
  return [
    ...(gone.length > 0 ? [paint("alarm", goneTitle), ...names(gone), ""] : []),
    ...(undecided.length > 0 ? [paint("yellow", UNDECIDED), ...names(undecided), ""] : []),
    ...[...byReason].flatMap(([because, list]) => [
      paint("yellow", `Not deleted, because ${oneLine(because)}:`),
      ...names(list.slice(0, MOST_WITHHELD)),
      ...(list.length > MOST_WITHHELD ? [`  … and ${list.length - MOST_WITHHELD} more`] : []),
      "",
    ]),
  ];
}
