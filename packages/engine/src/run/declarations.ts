import { type PropertyMap, PurlinError, type ResourceState, type Urn } from "@purlin/model";
import type { Step } from "../events/step.js";
import type { Slot } from "../ledger/slot.js";

export interface Outcome {
  /** `absent`: left out of this operation, with no object. `skipped`: something that it needs has failed. */
  readonly result: "done" | "absent" | "failed" | "skipped";
  readonly state: ResourceState;
  /** The entry that outputs registered later belong in. */
  readonly slot?: Slot;
  /** The step of a component, which ends only when its outputs are registered. */
  readonly step?: Step;
  /** A preview has not read the object, because it rests on one that does not exist yet. */
  readonly isUnread?: boolean;
  /** It has failed or is skipped only because a provider has to wait for something. */
  readonly isAwaiting?: boolean;
}

export interface Declaration {
  readonly urn: Urn;
  readonly aliases: readonly Urn[];
  readonly settled: Promise<Outcome>;
  /** Those that are declared so far. */
  readonly children: Declaration[];
  outcome?: Outcome;
  replaced?: boolean;
  /** The entry as it was, if this run updates or replaces its object. */
  changedFrom?: ResourceState;
  outputs?: PropertyMap;
}

/** The resources that the program has named so far. */
export class Declarations {
  /** The resources that the program wants replaced in this run. */
  readonly triggered: Set<Urn> = new Set();
  readonly #byUrn = new Map<Urn, Declaration>();
  readonly #aliasOwners = new Map<Urn, Urn>();

  get isEmpty(): boolean {
    return this.#byUrn.size === 0;
  }

  get(urn: Urn): Declaration | undefined {
    return this.#byUrn.get(urn);
  }

  /** Also by the URN that the resource had before. */
  find(urn: Urn): Declaration | undefined {
    return this.#byUrn.get(this.#aliasOwners.get(urn) ?? urn);
  }

  /** Waits for the resource's step. A component's entry has the outputs that are registered so far. */
  async stateOf(urn: Urn): Promise<ResourceState | undefined> {
    const outcome = await this.find(urn)?.settled;
    return outcome?.slot?.state ?? outcome?.state;
  }

  all(): Declaration[] {
    return [...this.#byUrn.values()];
  }

  /** `matched` is the URN of the entry that it lays claim to. Gives the function that settles the declaration. */
  open(
    { urn, parent }: Pick<ResourceState, "urn" | "parent">,
    aliases: readonly Urn[],
    matched: Urn = urn,
  ): [Declaration, (outcome: Outcome) => void] {
    if (this.#byUrn.has(urn)) {
      throw new PurlinError("DUPLICATE_URN", `the program declares ${urn} twice`, {
        hint: "Give each resource of a type its own name. The name of a parent is not part of a URN.",
      });
    }
    for (const name of [urn, matched]) {
      const other = this.#aliasOwners.get(name) ?? (this.#byUrn.has(name) ? name : undefined);
      if (other) throw aliasConflict(name, other, urn);
    }
    if (matched !== urn) this.#aliasOwners.set(matched, urn);
    let resolve: (outcome: Outcome) => void;
    const settled = new Promise<Outcome>((settle) => (resolve = settle));
    const declaration: Declaration = { urn, aliases, settled, children: [] };
    if (parent) this.find(parent)?.children.push(declaration);
    this.#byUrn.set(urn, declaration);
    return [declaration, (outcome) => resolve((declaration.outcome = outcome))];
  }
}

/** Whether a function or a read that rests on this resource would miss its object. A component has none of its own. */
export function lacksObject({ result, state, isUnread = false }: Outcome): boolean {
  return state.custom ? result !== "done" || !state.id || isUnread : result === "failed" || result === "skipped";
}

function aliasConflict(name: Urn, first: Urn, second: Urn): PurlinError {
  return new PurlinError("ALIAS_CONFLICT", `both ${first} and ${second} claim to be ${name}`, {
    hint: "Remove the alias from one of them. To reuse an old name, deploy the rename first.",
  });
}
