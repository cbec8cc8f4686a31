import {
  containsUnknowns,
  type CreateRecord,
  hasObject,
  isProviderType,
  type PropertyMap,
  PurlinError,
  type ResourceState,
} from "@purlin/model";
import type { Naming } from "../decide/autonaming.js";
import { type Diff, settleDiff } from "../decide/diff.js";
import type { Goal } from "../decide/goal.js";
import { inputsToCompare } from "../decide/secret-marks.js";
import { type PendingCreate, recordOfCreate, shouldRepeat } from "../decide/pending-creates.js";
import { componentLifecycle } from "../providers/component.js";
import type { Checked, Lifecycle } from "../providers/provider.js";
import type { Run } from "../run/run.js";
import { unknownValueError } from "./known-values.js";

/** Asks a resource's provider the questions that come before a decision. */
export class Checker {
  readonly #run: Run;
  readonly #goal: Goal;
  readonly #wanted: ResourceState;
  readonly #seed: Uint8Array;
  readonly #repeated: PendingCreate | undefined;
  readonly naming: Naming | undefined;

  private constructor(
    run: Run,
    goal: Goal,
    readonly lifecycle: Lifecycle,
  ) {
    const { wanted } = goal;
    this.#goal = goal;
    this.#run = run;
    this.#wanted = wanted;
    this.#repeated = createToRepeat(run, goal);
    const seed = this.#repeated?.purlin?.seed;
    this.#seed = seed ? Buffer.from(seed, "base64") : run.plan.seedFor(wanted.urn);
    this.naming = hasObject(wanted) ? run.settings.autonamer(wanted.urn, this.#seed) : undefined;
  }

  static async open(run: Run, goal: Goal): Promise<Checker> {
    const { wanted } = goal;
    if (!wanted.custom) return new Checker(run, goal, componentLifecycle);
    if (isProviderType(wanted.type)) return new Checker(run, goal, run.providers.lifecycle(wanted));
    return new Checker(run, goal, await run.providers.get(wanted.provider, wanted.extensionRef));
  }

  /** Gives the inputs as the provider and then the policies want them. */
  async check(news: PropertyMap, olds?: PropertyMap, oldOutputs?: PropertyMap): Promise<PropertyMap> {
    const { settings, unreadable, ledger } = this.#run;
    if (!settings.dryRun && containsUnknowns(news)) throw unknownValueError("one of its inputs");
    const refusal = unreadable.findInInputs(this.#wanted, news, olds ?? ledger.live(this.#wanted.urn)?.state.inputs);
    if (refusal) throw refusal;
    const { inputs, failures } = await this.tryCheck(news, olds, oldOutputs);
    if (failures.length > 0) throw new PurlinError("INVALID_INPUTS", describeFailures(failures));
    if (!settings.dryRun && inputs !== news && containsUnknowns(inputs))
      throw new PurlinError("PROVIDER_BAD_REPLY", "the provider's check has made one of its inputs unknown");
    const { wanted: state, aliases, deleteBeforeReplace } = this.#goal;
    return this.#run.policies.review(
      { state, aliases, deleteBeforeReplace, provider: this.#run.providers.stateOf(state.provider) },
      inputs,
    );
  }

  /** Checks the inputs of a new object. The provider draws a new name, unless a create that was cut off has drawn one. */
  async checkNew(): Promise<{ inputs: PropertyMap; record: CreateRecord | undefined }> {
    const given = this.#goal.wanted.inputs;
    const inputs = await this.check(given, this.#repeated?.resource.inputs);
    return { inputs, record: this.#run.settings.dryRun ? undefined : recordOfCreate(given, inputs, this.#seed) };
  }

  tryCheck(news: PropertyMap, olds: PropertyMap | undefined, oldOutputs?: PropertyMap): Promise<Checked> {
    const { urn } = this.#wanted;
    return this.#ask(() =>
      this.lifecycle.check({ urn, news, olds, oldOutputs, seed: this.#seed, naming: this.naming }),
    );
  }

  async diff(old: ResourceState, next: ResourceState): Promise<Diff> {
    const inputs = inputsToCompare(old, next, this.#wanted);
    return settleDiff(await this.#ask(() => this.lifecycle.diff(old, { ...next, inputs })), old.inputs, inputs);
  }

  #ask<T>(question: () => Promise<T>): Promise<T> {
    return this.#wanted.custom ? this.#run.control.limit(this.#wanted.urn, question) : question();
  }
}

function createToRepeat({ ledger }: Pick<Run, "ledger">, { wanted, aliases = [] }: Goal): PendingCreate | undefined {
  if (ledger.pendingCreates.length === 0) return undefined;
  const urns = [wanted.urn, ...aliases];
  const entries = urns.flatMap((urn) => ledger.entriesOf(urn)).map(({ state }) => state);
  return urns
    .map((urn) => ledger.pendingCreateOf(urn))
    .find((create) => create?.resource.type === wanted.type && shouldRepeat(create, entries));
}

export function describeFailures(failures: Checked["failures"]): string {
  const lines = failures.map(({ property, reason }) => `\n  - ${property ? `${property}: ` : ""}${reason}`);
  return `the provider refuses its inputs:${lines.join("")}`;
}
