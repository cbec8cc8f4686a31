// Decides which values are secret because of where they came from. What is marked here is stored encrypted.
import {
  carrySecrets,
  containsSecrets,
  getOwn,
  hasObject,
  mapValues,
  parsePropertyPath,
  parseUrn,
  type PropertyMap,
  type ResourceState,
  revealSecrets,
  valuesEqual,
  WILDCARD,
  withSecretId,
} from "@purlin/model";
import { Echoes } from "../secrets/echoes.js";
import { isWhole, type Properties, type SecretText, secretTextsOf, withDeclaredSecrets } from "../secrets/texts.js";

type Subject = Properties & Pick<ResourceState, "urn">;

/** Its outputs are another stack's, with the marks that they have there. */
export const STACK_REFERENCE = "pulumi:pulumi:StackReference";

/** Marks the outputs that an option names or that repeat a secret of the resource, and the ID if it repeats one. */
export function withSecretOutputs(state: ResourceState): ResourceState {
  if (!state.outputs) return state;
  const carried = containsSecrets(state.inputs ?? {}) ? carrySecrets(state.outputs, state.inputs) : state.outputs;
  const marked = { ...state, outputs: withDeclaredSecrets(carried, state) };
  const echoes = state.custom && state.type !== STACK_REFERENCE ? echoesOf(marked) : undefined;
  if (!echoes) return marked;
  const next = { ...marked, outputs: echoes.mark(marked.outputs) };
  const ids = hasObject(state) ? [state.id, state.importID] : [];
  return ids.some((id) => id && echoes.occurIn(id)) ? withSecretId(next) : next;
}

/** Marks what a provider or a policy made of a resource's inputs: their namesakes, and whatever repeats a secret. */
export function withSecretsFrom(subject: Subject, values: PropertyMap, others?: readonly SecretText[]): PropertyMap {
  const carried = carrySecrets(values, subject.inputs);
  return echoesOf(subject, others)?.mark(carried) ?? carried;
}

/** Returns undefined if the resource has no secret. `others` are further secrets that its provider knows. */
export function echoesOf(subject: Subject, others: readonly SecretText[] = []): Echoes | undefined {
  const secrets = [...repeatableSecrets(subject), ...others];
  if (secrets.length === 0) return undefined;
  return new Echoes(secrets, withDeclaredSecrets(subject.inputs ?? {}, subject), parseUrn(subject.urn).name);
}

/** The members of a secret output are left out: where one is in plain too, the provider has chosen to show it. */
export function repeatableSecrets(resource: Properties): SecretText[] {
  const { given, returned } = secretTextsOf(resource);
  return [...given, ...returned.filter(isWhole)];
}

/** A provider's secrets apply to all its resources, so they count as members do: only where a resource lacks them in plain. */
export function providerSecrets(provider: Properties): SecretText[] {
  return repeatableSecrets(provider).flatMap(({ text, kind }) => (kind === "key" ? [] : { text, kind: "member" }));
}

/**
 * The inputs to compare with the old ones. A mark that the engine has added, to an ignored property or to a copy that
 * the provider made, is no change by the program, and must not update or replace the object.
 */
export function inputsToCompare(old: ResourceState, next: ResourceState, wanted: ResourceState): PropertyMap {
  const ignored = (wanted.ignoreChanges ?? []).map((path) => parsePropertyPath(path)[0]);
  return mapValues(next.inputs ?? {}, (value, key) => {
    const before = getOwn(old.inputs, key);
    if (before === undefined || !containsSecrets(value)) return value;
    const isIgnored = ignored.includes(key) || ignored.includes(WILDCARD);
    const isOurs = isIgnored || !valuesEqual(value, getOwn(wanted.inputs, key));
    return isOurs && valuesEqual(revealSecrets(before), revealSecrets(value)) ? before : value;
  });
}
