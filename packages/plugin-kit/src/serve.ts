import { messageOf } from "@purlin/model";
import { createClient, createNetwork, ignoreUnimplemented, type Network } from "@purlin/protocol";
import { HealthDefinition } from "@purlin/protocol/grpc/health/v1/health";
import { type Component, servicesWithHandshake } from "./component.js";
import { processEnvironment } from "./environment.js";
import type { Telemetry, TelemetryOpener } from "./telemetry.js";

const ENGINE_POLL_MS = 5000;
const ENGINE_ADDRESS = /^[\w.-]+:\d+$/;

/**
 * The whole `main` of a component or plugin. With `token` it serves `purlin.v1` to its parent alone. With
 * `loopback` it behaves as a Pulumi plugin: it prints its port, and quits when the engine is gone. To take part in the
 * run's log and trace, pass `openTelemetry` of `@purlin/telemetry`.
 */
export async function serveComponent(
  component: Component,
  reach: "token" | "loopback",
  openTelemetry?: TelemetryOpener,
): Promise<void> {
  // The parent may close these first, and that must not crash a clean shutdown.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  const args = process.argv.slice(2);
  const env = processEnvironment();
  let telemetry: Telemetry | undefined;
  try {
    telemetry = await openTelemetry?.(env, /([^/]+)\/dist\/[^/]+$/.exec(process.argv[1] ?? "")?.[1] ?? "plugin");
    const network = telemetry?.observe(createNetwork()) ?? createNetwork();
    const instance = await component({
      env,
      telemetry,
      cwd: process.cwd(),
      args,
      network,
      output: (stream, text) => void process[stream].write(text),
    });
    const listener = await network.listen(servicesWithHandshake(instance), reach);
    const stopped = untilStopped(network, args.at(-1));
    process.stdout.write(`${reach === "token" ? listener.address : listener.address.split(":").at(-1)}\n`);
    await stopped;
    await listener.close();
    await instance.close?.();
  } catch (error) {
    process.stderr.write(`error: ${messageOf(error)}\n`);
    process.exitCode = 1;
  }
  // The parent reports an unreachable collector, so it is not reported again here.
  await telemetry?.close().catch(() => undefined);
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((resolve) => stream.write("", resolve))),
  );
  process.exit();
}

function untilStopped(network: Network, engineAddress: string | undefined): Promise<unknown> {
  return new Promise((resolve) => {
    process.on("SIGINT", resolve);
    process.on("SIGTERM", resolve);
    if (engineAddress === undefined || !ENGINE_ADDRESS.test(engineAddress)) return;
    const health = createClient(HealthDefinition, network.connect(engineAddress));
    setInterval(() => void health.check({}).catch(ignoreUnimplemented).catch(resolve), ENGINE_POLL_MS);
  });
}
