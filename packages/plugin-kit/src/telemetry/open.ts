import type { Environment } from "../environment.js";
import type { Telemetry } from "./telemetry.js";

/** The settings are in the environment, so that each of our processes finds the same ones. */
export async function openTelemetry(env: Environment, service: string): Promise<Telemetry | undefined> {
  if (!(Number(env.PURLIN_LOG_LEVEL) > 0) && !env.PURLIN_TRACING) return undefined;
  const { Telemetry } = await import("./telemetry.js");
  const tracer = env.PURLIN_TRACING
    ? await (await import("./tracer.js")).openTracer(env.PURLIN_TRACING, service)
    : undefined;
  return new Telemetry(env, service, tracer);
}
