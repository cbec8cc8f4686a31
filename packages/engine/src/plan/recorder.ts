import { type ResourceState, toStoredProperties, type Urn } from "@purlin/model";
import { type Step, subjectOf } from "../events/step.js";
import { goalOf, plannedOp, type PlannedResource } from "./format.js";
import { newSeed, type Plan } from "./plan.js";

/** Writes down what a preview does. Secrets in `resources` are still in plain. */
export class PlanRecorder implements Plan {
  readonly resources: Record<string, PlannedResource> = {};

  seedFor(urn: Urn): Uint8Array {
    return Buffer.from((this.#entry(urn).seed ??= newSeed().toString("base64")), "base64");
  }

  admit(wanted: ResourceState): void {
    this.#entry(wanted.urn).goal = toStoredProperties(goalOf(wanted));
  }

  permit(step: Step): void {
    this.#entry(subjectOf(step).urn).ops.push(plannedOp(step));
  }

  #entry(urn: Urn): PlannedResource {
    return (this.resources[urn] ??= { ops: [] });
  }
}
