// Patches that only save time. The launcher applies them to tested versions of the SDK alone.
import type { SdkLoader } from "./sdk-loader.js";

const MOST_KNOWN_STACKS = 1000;

/**
 * The SDK formats a source-mapped stack for each of its internal promises, which is half of its running time. Only
 * PULUMI_DEBUG_PROMISE_LEAKS ever shows those. Errors and source positions have stacks of their own.
 */
export function skipDebugStacks(load: SdkLoader): void {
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

/** The SDK sends three debug messages for each resource. This is for runs in which nobody would see them. */
export function dropDebugMessages(load: SdkLoader): void {
  load<{ debug: () => Promise<void> }>("./log").debug = () => Promise.resolve();
}

/** The first resource's stack has frames in these files. Their source maps are parsed now, while the launcher waits. */
export function parseSourceMapsEarly(load: SdkLoader): void {
  const maps = load<{ mapSourcePosition(position: object): unknown }>("source-map-support");
  for (const file of ["./resource", "./runtime/stack", "./cmd/run/run"])
    maps.mapSourcePosition({ source: load.resolve(file), line: 1, column: 0 });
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
