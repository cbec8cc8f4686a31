// Two entries can stand for one object: after a create that overwrites, an import, or a read. An equal type and ID
// does not prove that, since IDs repeat between regions and some are constant. So the provider is asked.
import {
  formatPropertyPath,
  getAtPath,
  messageOf,
  type PropertyPath,
  PurlinError,
  type ResourceState,
  tryParsePropertyPath,
} from "@purlin/model";
import pLimit from "p-limit";
import { replacingPaths, settleDiff } from "../decide/diff.js";
import { conflictingPaths, isGiven, isMadeOfInputs } from "../decide/object-identity.js";
import type { Slot } from "../ledger/slot.js";
import type { Observation } from "../providers/provider.js";
import type { Run } from "../run/run.js";
import { lookUpById, readAgain, type Reader } from "./read-object.js";

type Needs = Reader & Pick<Run, "ledger" | "settings">;

/** Where an ID is constant, each deletion is compared with every entry of its type. Those are read once. */
const readings = new WeakMap<ResourceState, Promise<Observation | undefined>>();

/** The live entries that have the type and the ID of `state`. */
export function liveEntriesWithId({ ledger }: Pick<Run, "ledger">, state: ResourceState): Slot[] {
  return ledger.entriesWithId(state).filter((other) => !other.state.delete && !other.state.pendingReplacement);
}

/** The candidate that stands for the same object as `slot`, which then must not be deleted. */
export async function findHolder(
  run: Needs,
  slot: Slot,
  candidates: readonly ResourceState[],
): Promise<ResourceState | undefined> {
  const [first] = candidates;
  if (!first) return undefined;
  const going = { ...slot.state, ...(slot.actingProvider && { provider: slot.actingProvider }) };
  try {
    const seen = await readAgain(run, going);
    if (!seen) return undefined;
    const comparison = new Comparison(run, going, seen, await lookUpById(run, going));
    const limit = pLimit(run.settings.options.parallel);
    const verdicts = await Promise.all(candidates.map((other) => limit(() => comparison.isSameAs(other))));
    // One that owns the object is the better reason to give.
    const holders = candidates.filter((_, index) => verdicts[index]);
    return holders.find(({ external }) => !external) ?? holders[0];
  } catch (error) {
    throw new PurlinError(
      "OBJECT_AMBIGUOUS",
      `it has the same ID as ${first.urn}, and its provider cannot tell whether they are one object: ${messageOf(error)}`,
      {
        hint: `Run the command again. If they are one object, forget this entry with \`purlin state delete '${going.urn}'\`.`,
      },
    );
  }
}

/** Whether an old entry is of the object that has just been read as `state`. */
export async function standsFor(run: Needs, old: Slot, state: ResourceState): Promise<boolean> {
  const { id, external, pendingReplacement } = old.state;
  if (id !== state.id || pendingReplacement) return false;
  return external === true || (await findHolder(run, old, [state])) !== undefined;
}

/** Compares the object that is to be deleted with others. Where the evidence is unclear, they count as one. */
class Comparison {
  readonly #hasName: boolean;
  #volatile: Promise<Set<string>> | undefined;

  constructor(
    readonly run: Needs,
    readonly going: ResourceState,
    readonly seen: Observation,
    readonly byId: Awaited<ReturnType<typeof lookUpById>>,
  ) {
    this.#hasName = isMadeOfInputs(going.id ?? "", going.inputs);
  }

  async isSameAs(other: ResourceState): Promise<boolean> {
    const { run, going, seen, byId } = this;
    const isNamed = this.#hasName && isMadeOfInputs(other.id ?? "", other.inputs);
    if (typeof byId !== "object" && !isNamed) {
      // The ID says nothing, so the values decide.
      if (!readings.has(other)) readings.set(other, readAgain(run, other));
      const theirs = await readings.get(other);
      return theirs !== undefined && (await this.#conflicts(seen, theirs)).length === 0;
    }
    const theirs = await readAgain(run, other);
    if (!theirs) return false;
    this.#volatile = undefined;
    const conflicts = await this.#conflicts(seen, theirs);
    if (conflicts.length === 0) return true;
    // The provider only repeats each entry's own values, so the name decides.
    if (byId === "unsupported") return !(await run.providers.moveReplaces(going.provider, other.provider));
    if (byId === "missing") return !(await this.#tellApart(conflicts, other, theirs));

    const theirsById = await lookUpById(run, other);
    const unlike = typeof theirsById === "object" ? await this.#conflicts(byId, theirsById) : [];
    if (unlike.length > 0 && other.provider !== going.provider) return false;
    // These have come from the requests and not from the object: what one provider gives differently for one ID, such
    // as the resource's name, and what a read by the ID alone lacks, such as a password.
    const echoed = new Set(unlike.map(formatPropertyPath));
    const real = conflicts.filter(
      (path) => !echoed.has(formatPropertyPath(path)) && isGiven(getAtPath(byId.outputs, path)),
    );
    return !(await this.#tellApart(real, other, theirs));
  }

  /** Leaves out what changes by itself from one read to the next, such as a status. */
  async #conflicts(ours: Observation, theirs: Observation): Promise<PropertyPath[]> {
    const paths = conflictingPaths(ours.outputs, theirs.outputs);
    if (paths.length === 0) return paths;
    const volatile = await (this.#volatile ??= readAgain(this.run, this.going).then(
      (again) => new Set(conflictingPaths(this.seen.outputs, again?.outputs ?? {}).map(formatPropertyPath)),
    ));
    return paths.filter((path) => !volatile.has(formatPropertyPath(path)));
  }

  /** Whether one of the differences is in what the provider computes, or in an input that no update could change. */
  async #tellApart(conflicts: readonly PropertyPath[], other: ResourceState, theirs: Observation): Promise<boolean> {
    if (conflicts.length === 0) return false;
    const { run, going, seen } = this;
    const old = { ...going, inputs: seen.inputs ?? going.inputs ?? {}, outputs: seen.outputs };
    const inputs = { ...other.inputs, ...theirs.inputs };
    const keys = conflicts.map(([key]) => String(key));
    if (keys.some((key) => !Object.hasOwn(inputs, key) && !Object.hasOwn(old.inputs, key))) return true;
    const provider = await run.providers.get(going.provider, going.extensionRef);
    const diff = settleDiff(await provider.diff(old, { ...going, inputs, ignoreChanges: [] }), old.inputs, inputs);
    return replacingPaths(diff).some((path) => keys.includes(String(tryParsePropertyPath(path)?.[0] ?? path)));
  }
}
