// State stores every ID in plain, because Pulumi's format and the providers need that. An entry whose ID holds a
// secret lists "id" in `additionalSecretOutputs`, so that a reader without the stack's key can still mask it.
import { isJsonObject, isList, type Json, mapValues } from "../json.js";
import { mapResources, type StoredDeployment } from "./deployment.js";
import type { Resource, StoredResource } from "./resource.js";
import { SIGNATURE_KEY } from "../values/signatures.js";
import { isStoredSecret } from "../values/stored.js";
import { MASKED_SECRET } from "../values/stored-secrets.js";
import { MAX_PATTERN_LENGTH, TextSearch } from "../values/text-search.js";

type Identified = Pick<Resource<unknown>, "id" | "additionalSecretOutputs">;

/** A shorter ID occurs inside other texts by chance. */
const SHORTEST_EMBEDDED_ID = 4;

export function hasSecretId({ additionalSecretOutputs }: Identified): boolean {
  return additionalSecretOutputs?.includes("id") === true;
}

export function withSecretId<T extends Identified>(resource: T): T {
  if (hasSecretId(resource)) return resource;
  return { ...resource, additionalSecretOutputs: [...(resource.additionalSecretOutputs ?? []), "id"] };
}

/** The ID as a message or a page may show it. */
export function displayedId(resource: Identified): string | undefined {
  return resource.id && hasSecretId(resource) ? MASKED_SECRET : resource.id;
}

/** Masks each secret ID, and each value that repeats one, such as the input of a dependent or a stack output. */
export function maskSecretIds(state: StoredDeployment): StoredDeployment {
  const entries = [...(state.resources ?? []), ...(state.pending_operations ?? []).map(({ resource }) => resource)];
  if (!entries.some(hasSecretId)) return state;
  const mask = secretIdMask(entries);
  return mapResources(state, (resource): StoredResource => {
    const { id, importID, inputs, outputs, initErrors, replacementTrigger } = resource;
    const fields = { id, importID, inputs, outputs, initErrors, replacementTrigger };
    return { ...resource, ...mapValues<Json | undefined, Json>(fields, mask) };
  });
}

/** Returns a function that masks every string in a value that holds the secret ID of one of `resources`. */
export function secretIdMask(resources: readonly StoredResource[]): (value: Json | undefined) => Json | undefined {
  const ids = new Set(resources.filter(hasSecretId).flatMap(({ id, importID }) => [id || [], importID || []].flat()));
  const search = new TextSearch<string[]>();
  for (const id of ids)
    if (id.length >= SHORTEST_EMBEDDED_ID) search.ensure(id.slice(-MAX_PATTERN_LENGTH), () => []).push(id);

  function holdsId(text: string): boolean {
    let isFound = ids.has(text);
    search.search(text, (candidates, _start, end) => (isFound ||= candidates.some((id) => text.endsWith(id, end))));
    return isFound;
  }
  function mask(value: Json, key?: string): Json {
    if (typeof value === "string") return key !== SIGNATURE_KEY && holdsId(value) ? MASKED_SECRET : value;
    if (isList(value)) return value.map((item) => mask(item));
    return isJsonObject(value) && !isStoredSecret(value) ? mapValues(value, mask) : value;
  }
  return (value) => (value === undefined || ids.size === 0 ? value : mask(value));
}
