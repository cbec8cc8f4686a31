import { writeSync } from "node:fs";
import { COMPLETE, HOST_DESCRIPTOR } from "./plan.js";
import type { SdkLoader } from "./sdk-loader.js";

interface Output {
  readonly isSecret: Promise<boolean>;
  apply: (this: Output, ...args: unknown[]) => Output;
}

/**
 * Node ends quietly when all that is left is a promise that nothing will settle. The resources behind that promise
 * were never declared, and the engine would take them for removed. This tells the host whether any is left.
 */
export function watchCompletion(load: SdkLoader): void {
  let entrySettled = false;
  let openApplies = 0;
  let failed = false;
  let reported = false;

  const stack = load<{ runInPulumiStack: (init: unknown) => Promise<unknown> }>("./runtime/stack");
  const { runInPulumiStack } = stack;
  stack.runInPulumiStack = (init) => runInPulumiStack(init).finally(() => (entrySettled = true));

  const { prototype } = load<{ Output: { prototype: Output } }>("./output").Output;
  const { apply } = prototype;
  const close = (): number => openApplies--;
  prototype.apply = function (...args) {
    const result = apply.call(this, ...args);
    openApplies++;
    // An output has several promises. Handling this one leaves a failure unhandled in the others, as it must be.
    result.isSecret.then(close, close);
    return result;
  };

  function verdict(): string {
    const { leakCandidates } = load<{ getStore: () => { leakCandidates: Set<unknown> } }>("./runtime/state").getStore();
    if (!entrySettled) return "its entry point or one of its exports was still waiting";
    if (openApplies > 0) return "an `apply` was still waiting";
    return leakCandidates.size > 0 ? "a resource or one of its inputs was still waiting" : COMPLETE;
  }

  function report(): void {
    if (!reported) writeSync(HOST_DESCRIPTOR, verdict());
    reported = true;
  }

  // With delete hooks the engine starts to delete on this signal, without waiting for the exit.
  const settings = load<{ signalAndWaitForShutdown?: () => Promise<void> }>("./runtime/settings");
  const { signalAndWaitForShutdown } = settings;
  if (signalAndWaitForShutdown) {
    settings.signalAndWaitForShutdown = () => (verdict() === COMPLETE ? signalAndWaitForShutdown() : Promise.resolve());
  }

  for (const event of ["uncaughtExceptionMonitor", "unhandledRejection"]) process.on(event, () => (failed = true));
  process.on("exit", (code) => {
    if (code === 0 && !failed) report();
  });
}
