// A component is the engine, a backend, a language host or the like. Its package exports `./component`, a module
// with a `component` function, and `./main`, a script that passes that function to `serveComponent`.
import { createClient, implement, type Network, type Service } from "@purlin/protocol";
import { ComponentDefinition } from "@purlin/protocol/purlin/v1/component";
import { PurlinError } from "@purlin/model";
import type { Environment } from "./environment.js";
import type { OutputSink } from "./output.js";
import type { Telemetry } from "./telemetry/telemetry.js";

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
const PROTOCOL_VERSION = 1;

export function servicesWithHandshake({ services, capabilities = [] }: ComponentInstance): Service[] {
  const versions = { minProtocolVersion: PROTOCOL_VERSION, maxProtocolVersion: PROTOCOL_VERSION };
  return [
    ...services,
    implement(ComponentDefinition, { handshake: () => ({ ...versions, capabilities: [...capabilities] }) }),
  ];
}

/** Gives the component's capabilities. */
export async function shakeHands(name: string, address: string, network: Network): Promise<readonly string[]> {
  const channel = network.connect(address);
  const { minProtocolVersion, maxProtocolVersion, capabilities } = await createClient(ComponentDefinition, channel)
    .handshake({ protocolVersion: PROTOCOL_VERSION })
    .finally(() => channel.close());
  if (minProtocolVersion <= PROTOCOL_VERSION && PROTOCOL_VERSION <= maxProtocolVersion) return capabilities;
  const older = maxProtocolVersion < PROTOCOL_VERSION ? `@purlin/${name}` : "@purlin/cli";
  throw new PurlinError(
    "PROTOCOL_MISMATCH",
    `@purlin/${name} speaks protocol versions ${minProtocolVersion} to ${maxProtocolVersion}, and its caller speaks ${PROTOCOL_VERSION}`,
    { hint: `Upgrade with \`npm install ${older}@latest\`.` },
  );
}
