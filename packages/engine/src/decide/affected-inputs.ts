// Decides which inputs of a resource a delete-before-replace of its dependencies makes unknown.
import {
  containsUnknowns,
  getAtPath,
  isList,
  isPropertyMap,
  mapValues,
  parseFlowKey,
  type PropertyMap,
  type PropertyPath,
  type PropertyValue,
  type ResourceState,
  revealSecrets,
  Unknown,
  type Urn,
  valuesEqual,
} from "@purlin/model";

export interface InputLink {
  readonly urn: Urn;
  readonly input: PropertyPath;
  /** Undefined if the program has not said which output the input comes from. */
  readonly output?: PropertyPath;
}

/** Lists the inputs that come from other resources, as exactly as the program has described them. */
export function inputLinksOf({ propertyDependencies = {} }: ResourceState): InputLink[] {
  const all = Object.entries(propertyDependencies).flatMap(([key, urns]) => {
    const flow = parseFlowKey(key) ?? { input: [key] };
    return (urns ?? []).map((urn): InputLink => ({ urn, ...flow }));
  });
  const subject = ({ input, urn }: InputLink): string => `${urn} ${input[0]}`;
  const described = new Set(all.filter(({ output }) => output).map(subject));
  return all.filter((link) => link.output ?? !described.has(subject(link)));
}

/** Whether an output differs between two states of a resource, or may do so once it is known. */
export function outputMayDiffer(before: PropertyMap, after: PropertyMap, path: PropertyPath): boolean {
  const isInsideUnknown = path.some((_, at) => containsOnlyUnknown(getAtPath(after, path.slice(0, at))));
  const [was, now] = [before, after].map((outputs) => revealSecrets(getAtPath(outputs, path) ?? null));
  return isInsideUnknown || containsUnknowns(now ?? null) || !valuesEqual(was, now);
}

function containsOnlyUnknown(value: PropertyValue | undefined): boolean {
  return value !== undefined && revealSecrets(value) instanceof Unknown;
}

/** Returns a resource's outputs with its ID, which is unknown until it has an object. */
export function outputsWithId({ id, outputs }: Pick<ResourceState, "id" | "outputs">): PropertyMap {
  return { id: id || new Unknown(), ...outputs };
}

/** Makes the value at a path unknown. A secret on the way becomes unknown as a whole. */
export function withUnknownAt(value: PropertyValue, [step, ...rest]: PropertyPath): PropertyValue {
  if (step !== undefined && isList(value))
    return value.map((item, index) => (index === step ? withUnknownAt(item, rest) : item));
  if (step !== undefined && isPropertyMap(value))
    return mapValues(value, (item, key) => (key === step ? withUnknownAt(item, rest) : item));
  return new Unknown();
}
