// A state migration that does the work of aliases, so that the rules for renamed resources judge it too.
import { EntryKind, type StoredJournalEntry, type StoredResource, type Urn } from "@purlin/model";
import { StateMigrationRequest, StateMigrationResponse } from "@purlin/protocol/pulumi/resource";
import type { Placed } from "./layout.js";

/** Each entry gets this, so that every migration changes the state. */
export const MARK = "migrated";

export function migrate(program: readonly Placed[], request: Uint8Array): Uint8Array {
  const entries = JSON.parse(
    Buffer.from(StateMigrationRequest.decode(request).oldState).toString(),
  ) as StoredResource[];
  const urns = new Set(entries.map(({ urn }) => urn));
  const successors: Record<string, Urn> = {};
  const migrated = entries.map((entry, index) => {
    const placed = program.find(({ aliases, is }) => aliases.includes(entry.urn) && is.kind !== "provider");
    const parent = placed?.links.parent?.urn;
    const fits = index === 0 ? parent === entry.parent : parent && urns.has(parent);
    if (!placed || !fits || urns.has(placed.urn)) return { ...entry, sourcePosition: MARK };
    urns.delete(entry.urn);
    urns.add((successors[entry.urn] = placed.urn));
    return { ...entry, urn: placed.urn, parent, sourcePosition: MARK };
  });
  return StateMigrationResponse.encode({ newState: Buffer.from(JSON.stringify(migrated)), successors }).finish();
}

/** Splits a write into its changes. Each is one entry, but for a migration: its removals, additions and edits. */
export function changesIn(entries: readonly StoredJournalEntry[]): (readonly StoredJournalEntry[])[] {
  const letters = entries.map(({ kind, state }) => {
    if (kind !== EntryKind.success) return kind === EntryKind.outputs ? "e" : ".";
    return !state ? "r" : state.sourcePosition === MARK ? "a" : ".";
  });
  return [...letters.join("").matchAll(/r+a+e*|./g)].map(({ 0: { length }, index }) =>
    entries.slice(index, index + length),
  );
}
