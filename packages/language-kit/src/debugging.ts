import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { JsonObject } from "@purlin/model";
import { createClient, type Network } from "@purlin/protocol";
import { EngineDefinition } from "@purlin/protocol/pulumi/engine";
import type { Job } from "./language.js";

const LOOPBACK = "127.0.0.1";

/** Chooses a free `host:port` for the debugger, and announces it. Undefined when no debugger is wanted. */
export async function debuggerAddress(
  job: Job,
  describe: (host: string, port: number) => JsonObject,
): Promise<string | undefined> {
  if (!job.announceDebugger) return undefined;
  const probe = createServer().listen(0, LOOPBACK);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  const address = `${LOOPBACK}:${port}`;
  await job.announceDebugger(address, {
    name: `Purlin: ${job.programDirectory}`,
    request: "attach",
    ...describe(LOOPBACK, port),
  });
  return address;
}

export async function announceDebugger(
  network: Network,
  engineAddress: string,
  address: string,
  config: JsonObject,
): Promise<void> {
  const channel = network.connect(engineAddress);
  await createClient(EngineDefinition, channel)
    .startDebugging({ config, message: `at ${address}` })
    .finally(() => channel.close());
}
