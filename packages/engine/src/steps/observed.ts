import { present, type ResourceState, withSecretId } from "@purlin/model";
import { without } from "../decide/goal.js";
import { STACK_REFERENCE, withSecretOutputs } from "../decide/secret-marks.js";
import type { Observation } from "../providers/provider.js";
import type { Run } from "../run/run.js";

/** An entry with what its provider has just said about the object. */
export function observed({ reporter }: Pick<Run, "reporter">, state: ResourceState, seen: Observation): ResourceState {
  const marked = withSecretOutputs({
    ...without(state, "initErrors", "refreshBeforeUpdate"),
    ...present({ id: seen.id, refreshBeforeUpdate: seen.refreshBeforeUpdate }),
    outputs: seen.outputs,
  });
  // The program gives the ID of a read as a plain string, even when it has it as a secret.
  const isRead = state.external === true && state.type !== STACK_REFERENCE;
  const isSecret = seen.hasSecretId || (isRead && reporter.redactor.holdsSecret(seen.id));
  const next = isSecret ? withSecretId(marked) : marked;
  reporter.learnSecrets(next);
  // Reasons are stored in plain, and a provider may quote an input in one.
  const initErrors = seen.failure?.reasons.map((reason) => reporter.redactor.redact(reason, next.urn));
  return { ...next, ...present({ initErrors }) };
}

export function now(): string {
  return new Date().toISOString();
}
