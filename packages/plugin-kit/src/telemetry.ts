import type { Network } from "@purlin/protocol";
import type { Environment } from "./environment.js";

/** The log and the trace of one process. `@purlin/telemetry` implements it. */
export interface Telemetry {
  /** Logs a line if the user asked for this level. The caller must have masked any secret in `text`. */
  log(level: number, text: string): void;
  /** Records `work` as a span. Calls that it makes become children of that span. */
  span<T>(
    name: string,
    subject: string | undefined,
    work: () => Promise<T>,
    attributes?: Readonly<Record<string, string>>,
  ): Promise<T>;
  /** Returns a network that records every call made or served through it, and passes the trace on. */
  observe(network: Network): Network;
  /** Sends the remaining spans, and fails if any were lost. */
  close(): Promise<void>;
}

/** Resolves to undefined when the environment asks for neither a log nor a trace. */
export type TelemetryOpener = (env: Environment, service: string) => Promise<Telemetry | undefined>;
