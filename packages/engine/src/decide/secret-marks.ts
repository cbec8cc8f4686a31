import { asSecret, carrySecrets, mapValues, type ResourceState } from "@purlin/model";

export function withSecretOutputs(state: ResourceState): ResourceState {
  if (!state.outputs) return state;
  const outputs = mapValues(carrySecrets(state.outputs, state.inputs), (value, key) =>
    state.additionalSecretOutputs?.includes(key) ? asSecret(value) : value,
  );
  return { ...state, outputs };
}
