// What the preview of one stack hands to the previews of those that refer to it.
import type { Cause } from "./events.js";
import type { JsonObject } from "./json.js";
import type { SecretsProvider } from "./state/deployment.js";

/** A link of a chain of causes, with the clause that leads to the next. */
export interface WordedCause extends Cause {
  readonly clause: string;
}

export interface PlannedOutputs {
  /** In stored form, with unknown values. Secrets are encrypted, so a reader needs the same key as for the state. */
  readonly outputs: JsonObject;
  readonly secretsProvider?: SecretsProvider | undefined;
  /** For each output that changes, the steps that lead to that. The list is empty if none is known to. */
  readonly causes: Readonly<Record<string, readonly WordedCause[]>>;
}

/** Has a language host keep the outputs of a stack reference apart, so that an unknown one leaves the others known. */
export const CARRIED_PREVIEW_VARIABLE = "PURLIN_CARRIED_PREVIEW";

/** A host logs an error that starts with this when a program waits for the plain value of an unknown output. */
export const OUTPUT_NEEDED = "the program waits for an output that is not known yet";
