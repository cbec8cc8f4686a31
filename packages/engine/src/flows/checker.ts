import {
  containsUnknowns,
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
import { componentLifecycle } from "../providers/component.js";
import type { Checked, Lifecycle } from "../providers/provider.js";
import type { Run } from "../run/run.js";

/** Asks a resource's provider the questions that come before a decision. */
export class Checker {
  readonly #run: Run;
  readonly #goal: Goal;
  readonly #wanted: ResourceState;
  readonly #seed: Uint8Array;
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
    this.#seed = run.plan.seedFor(wanted.urn);
    this.naming = hasObject(wanted) ? run.settings.autonamer(wanted.urn, this.#seed) : undefined;
  }

  static async open(run: Run, goal: Goal): Promise<Checker> {
    const { wanted } = goal;
    if (!wanted.custom) return new Checker(run, goal, componentLifecycle);
    if (isProviderType(wanted.type)) return new Checker(run, goal, run.providers.lifecycle(wanted));
    return new Checker(run, goal, await run.providers.get(wanted.provider, wanted.extensionRef));
  }

  /** Gives the inputs as the provider and then the policies want them. */
  async check(news: PropertyMap, olds?: PropertyMap): Promise<PropertyMap> {
    if (this.#wanted.custom && !this.#run.settings.dryRun && containsUnknowns(news)) {
      throw new PurlinError("UNKNOWN_INPUT", "one of its inputs is still unknown, which only a preview allows", {
        hint: "The value comes from a resource that this update leaves out. Target that one too.",
      });
    }
    const { inputs, failures } = await this.tryCheck(news, olds);
    if (failures.length > 0) throw new PurlinError("INVALID_INPUTS", describeFailures(failures));
    const { wanted: state, aliases, deleteBeforeReplace } = this.#goal;
    return this.#run.policies.review(
      { state, aliases, deleteBeforeReplace, provider: this.#run.providers.stateOf(state.provider) },
      inputs,
    );
  }

  tryCheck(news: PropertyMap, olds: PropertyMap | undefined): Promise<Checked> {
    const { urn } = this.#wanted;
    return this.#ask(() => this.lifecycle.check({ urn, news, olds, seed: this.#seed, naming: this.naming }));
  }

  async diff(old: ResourceState, next: ResourceState): Promise<Diff> {
    const inputs = inputsToCompare(old, next, this.#wanted);
    return settleDiff(await this.#ask(() => this.lifecycle.diff(old, { ...next, inputs })), old.inputs, inputs);
  }

  #ask<T>(question: () => Promise<T>): Promise<T> {
    return this.#wanted.custom ? this.#run.control.limit(this.#wanted.urn, question) : question();
  }
}

export function describeFailures(failures: Checked["failures"]): string {
  const lines = failures.map(({ property, reason }) => `\n  - ${property ? `${property}: ` : ""}${reason}`);
  return `the provider refuses its inputs:${lines.join("")}`;
}
