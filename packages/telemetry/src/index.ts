export type { ZipkinSpan } from "./files.js";
export { LOG_LEVELS } from "./levels.js";
export { openTelemetry } from "./open.js";
