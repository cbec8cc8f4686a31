import {
  asSecret,
  containsSecrets,
  getOwn,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type ResourceState,
  Secret,
} from "@purlin/model";

/** Marks each value secret whose namesake in `source` is, since a provider may echo a secret without its mark. */
export function carrySecrets(values: PropertyMap, source: PropertyMap | undefined): PropertyMap {
  return mapValues(values, (value, key) => {
    const namesake = getOwn(source, key);
    if (namesake === undefined || !containsSecrets(namesake)) return value;
    if (isPropertyMap(value) && isPropertyMap(namesake)) return carrySecrets(value, namesake);
    return namesake instanceof Secret || !containsSecrets(value) ? asSecret(value) : value;
  });
}

export function withSecretOutputs(state: ResourceState): ResourceState {
  if (!state.outputs) return state;
  const outputs = mapValues(carrySecrets(state.outputs, state.inputs), (value, key) =>
    state.additionalSecretOutputs?.includes(key) ? asSecret(value) : value,
  );
  return { ...state, outputs };
}
