import type { Cost } from "../meter.js";
import type { Step } from "./cases.js";

export const PURLIN = "Purlin";
export const PULUMI = "Pulumi";
export const UNCHECKED = "Pulumi, checkpoints off";

export class Results {
  readonly #costs = new Map<string, Cost[]>();

  add(step: Step, contender: string, cost: Cost): void {
    this.#costs.set(`${step} ${contender}`, [...this.of(step, contender), cost]);
  }

  of(step: Step, contender: string): readonly Cost[] {
    return this.#costs.get(`${step} ${contender}`) ?? [];
  }

  /** NaN for what was not run. */
  median(step: Step, contender: string, figure: keyof Cost = "seconds"): number {
    const sorted = this.of(step, contender)
      .map((cost) => cost[figure])
      .sort((a, b) => a - b);
    const middle = (sorted.length - 1) / 2;
    return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
  }

  /** How many times as fast as Pulumi we are. */
  speedUp(step: Step): number {
    return this.median(step, PULUMI) / this.median(step, PURLIN);
  }
}
