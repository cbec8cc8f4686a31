// A few lines can double a value again and again, so sizes are bounded. docs/environments.md lists these limits.
import type { Range } from "./diagnostics.js";

const MIB = 1024 ** 2;

export const MAX_DOCUMENT_LENGTH: number = MIB;
export const MAX_DOCUMENTS = 500;
export const MAX_PROVIDER_CALLS = 500;
/** Of providers that each wait for the one before. */
export const MAX_ROUNDS = 50;
export const MAX_NESTING = 100;
/** Of references, imports and nested values that wait for each other. */
export const MAX_CHAIN = 500;
/** A value's size is the length of its texts, and this much for each of its parts. */
export const PART_SIZE = 32;
export const MAX_SIZE: number = 16 * MIB;
const MAX_WORK = 8 * MAX_SIZE;

/** Ends the evaluation at once. */
export class LimitExceeded extends Error {
  constructor(
    readonly range: Range,
    summary: string,
  ) {
    super(summary);
  }
}

export function checkSize(size: number, range: Range): void {
  if (size > MAX_SIZE) throw new LimitExceeded(range, `this value expands to more than ${MAX_SIZE / MIB} MiB`);
}

export function checkNesting(depth: number, range: Range): void {
  if (depth > MAX_NESTING) throw new LimitExceeded(range, `this value is nested more than ${MAX_NESTING} levels deep`);
}

/** Counts the work of one evaluation, in the units of a value's size. */
export class Budget {
  #spent = 0;
  #chain = 0;

  spend(amount: number, range: Range): void {
    this.#spent += amount;
    if (this.#spent > MAX_WORK)
      throw new LimitExceeded(range, `the environment computes more than ${MAX_WORK / MIB} MiB of values`);
  }

  /** Runs one step of a recursion. */
  nested<T>(range: Range, work: () => T): T {
    if (++this.#chain > MAX_CHAIN)
      throw new LimitExceeded(range, `more than ${MAX_CHAIN} values or schemas depend on each other in a chain`);
    const result = work();
    this.#chain--;
    return result;
  }
}
