export { describeNetworkFailure, type NetworkFailure } from "./failure.js";
export { sendGoogleCallsThrough } from "./google.js";
export { withProcessVariables } from "./process-variables.js";
export { proxyFor } from "./proxy.js";
export type { Authorities, NetworkSettings } from "./settings.js";
export { type TlsOptions, tlsOptions, trustedCertificates } from "./tls.js";
