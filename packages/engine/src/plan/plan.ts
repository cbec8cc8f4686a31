import { randomBytes } from "node:crypto";
import type { ResourceState, Urn } from "@purlin/model";
import type { Step } from "../events/step.js";

/** Sees each goal and each step before anything is done about it, and throws to refuse one. */
export interface Plan {
  /** Makes the names that a provider draws repeatable. */
  seedFor(urn: Urn): Uint8Array;
  admit(wanted: ResourceState): void;
  permit(step: Step): void;
}

const SEED_BYTES = 32;
/** Asking the system costs the same for one seed as for this many. */
const SEEDS_AT_ONCE = 128;
let unused: Buffer = Buffer.alloc(0);

export function newSeed(): Buffer {
  if (unused.length === 0) unused = randomBytes(SEED_BYTES * SEEDS_AT_ONCE);
  const seed = unused.subarray(0, SEED_BYTES);
  unused = unused.subarray(SEED_BYTES);
  return seed;
}

export const NO_PLAN: Plan = { seedFor: newSeed, admit: () => undefined, permit: () => undefined };
