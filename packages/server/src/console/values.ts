// The only way from stored state to a page. It masks secrets, encrypted or not, and secret IDs.
import {
  isStoredSecret,
  isUrn,
  type Json,
  type JsonObject,
  mapResources,
  MASKED_SECRET,
  maskLike,
  maskSecretIds,
  maskSecrets,
  parseUrn,
  type StoredDeployment,
} from "@purlin/model";
import type { StackName } from "../names.js";
import { openState, type StoredState } from "../stacks/journal.js";
import { type Html, html } from "./html.js";
import { table } from "./layout.js";

const MAX_VALUE_CHARACTERS = 10_000;

export async function maskedState(stored: StoredState, stack: StackName): Promise<StoredDeployment> {
  return mapResources(maskSecretIds((await openState(stored, stack)).deployment), (resource) => {
    const masked = maskSecrets(resource);
    const inputs = masked.inputs ?? {};
    const outputs = masked.outputs ?? {};
    // A provider may echo a secret input in plain, and the other way round.
    return { ...masked, inputs: maskLike(inputs, outputs), outputs: maskLike(outputs, inputs) };
  });
}

export function showValue(value: Json | undefined): Html {
  if (value === undefined) return html``;
  const text = isStoredSecret(value)
    ? MASKED_SECRET
    : JSON.stringify(value, (_key, part: unknown) => (isStoredSecret(part) ? MASKED_SECRET : part), 2);
  return html`<pre>${text.length > MAX_VALUE_CHARACTERS ? `${text.slice(0, MAX_VALUE_CHARACTERS)}…` : text}</pre>`;
}

export function showProperties(properties: JsonObject | undefined): Html {
  const rows = Object.entries(properties ?? {}).map(([name, value]) => [name, showValue(value)]);
  return table(["Name", "Value"], rows);
}

/** State that was forced in may have anything for a URN. */
export function partsOf(urn: string): { name: string; type: string } {
  return isUrn(urn) ? parseUrn(urn) : { name: urn, type: "" };
}
