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

export function newSeed(): Buffer {
  return randomBytes(32);
}

export const NO_PLAN: Plan = { seedFor: newSeed, admit: () => undefined, permit: () => undefined };
