import type { Row } from "./run-state.js";

export interface Branch {
  readonly urn: string;
  /** The tree's branch characters in front of the name. */
  readonly prefix: string;
  /** Undefined for an ancestor that is there only to hold others. */
  readonly row: Row | undefined;
}

/** Deeper levels are not indented further, so that names stay on the screen. */
const DEEPEST = 6;

/** Arranges the rows under their ancestors, in the order in which they first appear. */
export function arrange(rows: Iterable<Row>, parentOf: (urn: string) => string | undefined): Branch[] {
  const own = new Map<string, Row[]>();
  const children = new Map<string | undefined, string[]>();
  const placed = new Set<string>();
  for (const row of rows) {
    own.set(row.step.urn, [...(own.get(row.step.urn) ?? []), row]);
    for (let urn: string | undefined = row.step.urn; urn !== undefined && !placed.has(urn); urn = parentOf(urn)) {
      placed.add(urn);
      const siblings = children.get(parentOf(urn)) ?? [];
      siblings.push(urn);
      children.set(parentOf(urn), siblings);
    }
  }
  const branches: Branch[] = [];
  const pending = (children.get(undefined) ?? []).map((urn) => ({ urn, prefix: "", indent: "" })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { urn, prefix, indent } = next;
    for (const row of own.get(urn) ?? [undefined]) branches.push({ urn, prefix, row });
    (children.get(urn) ?? []).toReversed().forEach((child, fromEnd) => {
      const deeper = indent.length >= DEEPEST * 3 ? "" : fromEnd === 0 ? "   " : "│  ";
      pending.push({ urn: child, prefix: indent + (fromEnd === 0 ? "└─ " : "├─ "), indent: indent + deeper });
    });
  }
  return branches;
}
