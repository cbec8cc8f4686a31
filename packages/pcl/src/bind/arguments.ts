// What the callers of a component pass to it. The types of its arguments follow from that.
import type { Type } from "../model/type.js";
import { containsOutput, outputOf } from "../types.js";
import { describeOutputs, placeOutputs } from "./partial.js";

export class Arguments {
  /** The declared type of each argument, without outputs and without `optional`. */
  readonly declared = new Map<string, Type>();
  /** The arguments that are declared `plain`. */
  readonly plain = new Set<string>();
  /** The arguments that some caller passes as a deferred output. */
  readonly deferred = new Set<string>();
  /** The arguments for which some caller passes a value that is known to be secret, or to hold a secret. */
  readonly secret = new Set<string>();
  /** Whether a plain argument of the type `any` is typed as the list or the map that its callers pass. */
  infersCollections = true;
  #earlier = new Map<string, Type[]>();
  #passed = new Map<string, Type[]>();

  add(name: string, type: Type): void {
    this.#passed.set(name, [...(this.#passed.get(name) ?? []), type]);
  }

  /** Returns the type of an argument, with outputs where the callers had them in the last pass. */
  typeOf(name: string): Type | undefined {
    const declared = this.declared.get(name);
    const given = this.#earlier.get(name) ?? [];
    if (!declared || !given.some(containsOutput)) return declared;
    return this.plain.has(name) ? placeOutputs(declared, given, this.infersCollections) : outputOf(declared);
  }

  /** Ends a pass, and tells whether it has changed an argument. With `keeps`, the next pass only adds to this one. */
  settle(keeps: boolean): boolean {
    const describe = (): string =>
      [...this.declared].map(([name, type]) => describeOutputs(this.typeOf(name) ?? type)).join();
    const before = describe();
    this.#earlier = this.#passed;
    this.#passed = new Map(keeps ? this.#passed : []);
    return describe() !== before;
  }
}
