export { ciIdentityToken } from "./ci-token.js";
export { cloudProviders } from "./cloud.js";
export { localProviders } from "./local.js";
export type { Session, Surroundings, TokenRequest } from "./session.js";
export { stacksProvider, stacksReadBy, type StoredOutputs } from "./stacks.js";
