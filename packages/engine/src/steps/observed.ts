import { present, type ResourceState } from "@purlin/model";
import { without } from "../decide/goal.js";
import { withSecretOutputs } from "../decide/secret-marks.js";
import type { Observation } from "../providers/provider.js";
import type { Run } from "../run/run.js";

/** An entry with what its provider has just said about the object. */
export function observed({ reporter }: Run, state: ResourceState, seen: Observation): ResourceState {
  const next = withSecretOutputs({
    ...without(state, "initErrors", "refreshBeforeUpdate"),
    ...present({ id: seen.id, refreshBeforeUpdate: seen.refreshBeforeUpdate }),
    outputs: seen.outputs,
  });
  reporter.redactor.addSecretsIn(next.outputs ?? {});
  // Reasons are stored in plain, and a provider may quote an input in one.
  return {
    ...next,
    ...present({ initErrors: seen.failure?.reasons.map((reason) => reporter.redactor.redact(reason)) }),
  };
}

export function now(): string {
  return new Date().toISOString();
}
