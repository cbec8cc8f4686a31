// A component is the engine, a backend, a language host or the like. Its package exports `./component`, a module
// with a `component` function, and `./main`, a script that passes that function to `serveComponent`.
import { implement, type Network, type Service } from "@purlin/protocol";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import type { Environment } from "./environment.js";
import type { OutputSink } from "./output.js";
import type { Telemetry } from "./telemetry.js";

/** Stands in for the globals of a process, which a component in memory must leave alone. */
export interface ComponentContext {
  readonly env: Environment;
  readonly cwd: string;
  /** For a plugin, the last one is the engine's address. */
  readonly args: readonly string[];
  readonly output: OutputSink;
  readonly network: Network;
  /** Undefined unless a log or a trace is asked for. */
  readonly telemetry?: Telemetry | undefined;
}

export interface ComponentInstance {
  readonly services: readonly Service[];
  /** Optional features, for the handshake. */
  readonly capabilities?: readonly string[];
  /** Ends whatever the instance started. */
  close?(): Promise<void>;
}

export type Component = (context: ComponentContext) => ComponentInstance | Promise<ComponentInstance>;

/** Goes up only with a change to `purlin.v1` that a capability cannot express. */
export const PROTOCOL_VERSION = 1;

export function servicesWithHandshake({ services, capabilities = [] }: ComponentInstance): Service[] {
  const versions = { minProtocolVersion: PROTOCOL_VERSION, maxProtocolVersion: PROTOCOL_VERSION };
  return [
    ...services,
    implement(ComponentDefinition, { handshake: () => ({ ...versions, capabilities: [...capabilities] }) }),
  ];
}
