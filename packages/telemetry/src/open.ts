import type { Environment, Telemetry } from "@purlin/plugin-kit";

/** The settings are in the environment, so that each of our processes finds the same ones. */
export async function openTelemetry(env: Environment, service: string): Promise<Telemetry | undefined> {
  if (!(Number(env.PURLIN_LOG_LEVEL) > 0) && !env.PURLIN_TRACING) return undefined;
  const { Recorder } = await import("./recorder.js");
  const tracer = env.PURLIN_TRACING
    ? await (await import("./tracer.js")).openTracer(env.PURLIN_TRACING, service, env)
    : undefined;
  return new Recorder(env, service, tracer);
}
