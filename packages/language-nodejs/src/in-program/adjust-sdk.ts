import type { LaunchPlan } from "./plan.js";
import type { SdkLoader } from "./sdk-loader.js";

const MOST_KNOWN_STACKS = 1000;

/**
 * The SDK formats a source-mapped stack for each of its internal promises, which is half of its running time. Only
 * PULUMI_DEBUG_PROMISE_LEAKS ever shows those. Errors and source positions have stacks of their own.
 */
export function cheapenDebugStacks(load: SdkLoader): void {
  if (process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;
  const module = load<{ debuggablePromise: (...args: unknown[]) => unknown }>("./runtime/debuggable");
  const original = module.debuggablePromise;
  module.debuggablePromise = (...args) => {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    try {
      return original(...args);
    } finally {
      Error.stackTraceLimit = limit;
    }
  };
}

export function dropDebugMessages(load: SdkLoader): void {
  load<{ debug: () => Promise<void> }>("./log").debug = () => Promise.resolve();
}

/** It stays out of `process.env`, where it would stop the program from starting other processes. */
export function passLargeConfig(load: SdkLoader, { values, secretKeys }: NonNullable<LaunchPlan["config"]>): void {
  const { setAllConfig } = load<{ setAllConfig: (values: unknown, secretKeys: unknown) => void }>("./runtime/config");
  const stack = load<{ runInPulumiStack: (init: unknown) => unknown }>("./runtime/stack");
  const original = stack.runInPulumiStack;
  stack.runInPulumiStack = (init) => {
    setAllConfig(values, secretKeys);
    return original(init);
  };
}

/** The SDK takes each resource's position from a source-mapped stack, and a loop asks for the same one many times. */
export function reuseMappedStacks(load: SdkLoader): void {
  load("source-map-support/register");
  const errors = Error as { prepareStackTrace?: (error: Error, frames: NodeJS.CallSite[]) => unknown };
  const format = errors.prepareStackTrace;
  const known = new Map<string, unknown>();
  errors.prepareStackTrace = (error, frames) => {
    if (error.message || error.name !== "Error") return format?.(error, frames);
    const key = (frames as readonly { toString(): string }[]).join("\n");
    if (known.size >= MOST_KNOWN_STACKS) known.clear();
    if (!known.has(key)) known.set(key, format?.(error, frames));
    return known.get(key);
  };
}
