// Runs the state migrations of a resource, before it or any of its descendants is matched with an entry.
import { integrityProblems, referencedUrns, type ResourceState, type Urn } from "@purlin/model";
import type { Callback } from "@purlin/protocol/pulumi/callback";
import { Operation } from "@purlin/protocol/purlin/v1/deployment";
import {
  applyResult,
  changesState,
  followMoves,
  type Migrated,
  migrationError,
  movesOf,
  settleMigration,
  sourcesOf,
  unmigrated,
} from "../decide/migration.js";
import type { Slot } from "../ledger/slot.js";
import { baseWith, subtreeOf } from "../ledger/subtree.js";
import { persist, type Run } from "../run/run.js";
import { callMigration } from "./migration-callback.js";

/** Other steps go on while a migration runs. It runs again if one of them has changed the entries that it was given. */
const MOST_ATTEMPTS = 100;
const FINISH_FIRST = "Run `purlin up` on the version of the program before this migration, and then on this one.";

export async function migrateState(
  run: Run,
  { urn, aliases, callbacks }: { urn: Urn; aliases: readonly Urn[]; callbacks: readonly Callback[] },
): Promise<void> {
  const { ledger, settings } = run;
  if (settings.operation !== Operation.OPERATION_UPDATE) return;
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const root = ledger.liveOf([urn, ...aliases]);
    // Its declaration is refused, if another resource has claimed the entry.
    if (!root || root.removed || run.declarations.find(root.state.urn)) return;
    const subtree = subtreeOf(ledger, root);
    const shown = subtree.filter(({ removed, state }) => !removed && !state.delete && !state.viewOf);
    const original = shown.map(({ state }) => state);
    let migrated = unmigrated(original);
    for (const callback of callbacks) {
      const result = await callMigration(run, callback, urn, migrated.entries);
      if (result) migrated = applyResult(migrated, result);
    }
    if (!changesState(original, migrated)) return;

    const moves = movesOf(migrated);
    const findBusy = (): Slot | undefined =>
      ledger.base.find(
        (slot) => slot.busy && (subtree.includes(slot) || followMoves(slot.state, moves) !== slot.state),
      );
    for (let slot = findBusy(); slot; slot = findBusy()) await slot.busy;
    // From here until the ledger has changed, nothing may be awaited.
    if (shown.some(({ removed, state }, index) => removed || state !== original[index])) continue;
    run.control.assertRunning();
    const entries = settleMigration(urn, original, migrated);
    assertUnobstructed(run, subtree, migrated);
    record(run, subtree, entries, moves);
    carryReplacements(run, shown, migrated);
    await persist(run);
    return report(run, urn, moves);
  }
  throw migrationError(
    "cannot finish, because other steps keep changing its entries",
    "Run the update with --parallel 1.",
  );
}

function assertUnobstructed(
  { ledger, declarations, settings }: Pick<Run, "ledger" | "declarations" | "settings">,
  subtree: readonly Slot[],
  migrated: Migrated,
): void {
  const { targets, excludes, replaces } = settings.options;
  if (targets.length + excludes.length + replaces.length > 0)
    throw migrationError(
      "has to change the state, which a partial update must not",
      "Run one update without --target, --exclude and --replace.",
    );
  const own = new Set(subtree.map(({ state }) => state.urn));
  const touched = new Set([...own, ...migrated.entries.map(({ urn }) => urn)]);
  for (const urn of touched) {
    const claimant = declarations.find(urn);
    if (claimant)
      throw migrationError(
        `touches ${urn}, which ${claimant.urn} has claimed already`,
        "Deploy the alias and the migration in separate updates.",
      );
    if (!own.has(urn) && ledger.graph.entriesOf(urn).length > 0)
      throw migrationError(`returns ${urn}, which another resource of the stack has`);
  }
  for (const slot of subtree) {
    const { urn, viewOf, delete: replaced } = slot.state;
    if (viewOf) throw migrationError(`cannot change the state, because ${viewOf} has views`, "Use aliases instead.");
    if (replaced)
      throw migrationError(`has to wait, because an old object of ${urn} is still to be deleted`, FINISH_FIRST);
    if (ledger.isInDoubt(slot))
      throw migrationError(`has to wait, because a change of ${urn} was cut off`, "Run `purlin refresh` first.");
  }
  const moves = movesOf(migrated);
  for (const { resource } of ledger.pendingCreates) {
    const isInside = touched.has(resource.urn) || (resource.parent && own.has(resource.parent));
    if (isInside || [...referencedUrns(resource)].some((urn) => moves.has(urn)))
      throw migrationError(
        `has to wait, because the create of ${resource.urn} is in doubt`,
        "Adopt it or forget it with `purlin refresh`.",
      );
  }
  const snippets = JSON.stringify(ledger.snippets);
  const named = [...moves.keys()].find((urn) => snippets.includes(JSON.stringify(urn)));
  if (named)
    throw migrationError(`renames ${named}, which a snippet of the state refers to`, "Remove that snippet first.");
}

function record(
  { ledger, reporter }: Pick<Run, "ledger" | "reporter">,
  subtree: readonly Slot[],
  entries: readonly ResourceState[],
  moves: ReadonlyMap<Urn, ResourceState>,
): void {
  const replaced = new Set(subtree);
  const base = baseWith(ledger, replaced, entries, (state) => followMoves(state, moves));
  const [problem] = integrityProblems({ resources: base.map(({ initial }) => initial) });
  if (problem) throw migrationError(`would leave the state invalid: ${problem}`);
  const edits = new Map<Slot, ResourceState>();
  for (const slot of [...ledger.base, ...ledger.added]) {
    const followed = slot.removed || replaced.has(slot) ? slot.state : followMoves(slot.state, moves);
    if (followed !== slot.state) edits.set(slot, followed);
  }
  for (const entry of entries) reporter.redactor.addResource(entry);
  ledger.migrate(base, edits);
}

/** The run still has to create the objects that a delete-before-replace has deleted, under their new URNs. */
function carryReplacements(
  { ledger, control }: Pick<Run, "ledger" | "control">,
  slots: readonly Slot[],
  migrated: Migrated,
): void {
  const deleted = slots.filter(({ state }) => state.pendingReplacement);
  const awaited = deleted.map(({ state }) => state.urn).filter((urn) => control.awaitsReplacement(urn));
  const original = slots.map(({ state }) => state);
  const expected = new Set<Urn>();
  for (const [urn, sources] of sourcesOf(original, migrated)) {
    const source = deleted.find(({ state }) => sources.includes(state));
    const slot = ledger.live(urn);
    if (!source || !slot?.state.pendingReplacement) continue;
    slot.deletedFirstBecause = source.deletedFirstBecause;
    if (awaited.includes(source.state.urn)) expected.add(urn);
  }
  for (const urn of expected) control.expectReplacement(urn);
  for (const urn of awaited) if (!expected.has(urn)) control.endReplacement(urn);
}

function report(
  { reporter, settings }: Pick<Run, "reporter" | "settings">,
  urn: Urn,
  moves: ReadonlyMap<Urn, ResourceState>,
): void {
  const lines = [...moves].map(([from, to]) => `\n  - ${from} becomes ${to.urn}`);
  const what = settings.dryRun ? "will change" : "has changed";
  reporter.log("info", `its state migration ${what} its entries, and no object${lines.join("")}`, { urn });
}
