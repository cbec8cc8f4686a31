// Inline programs share a process, so whatever one of them leaves open or throws is traced back to it.
import { AsyncLocalStorage } from "node:async_hooks";
import type { SdkOutput } from "./sdk.js";

export interface Supervised {
  /** One promise for each `apply` call that has not finished. */
  readonly applies: Set<Promise<unknown>>;
  fail(error: unknown): void;
}

const current = new AsyncLocalStorage<Supervised>();
const watched = new WeakSet<SdkOutput>();
let isListening = false;

export function supervise<T>(program: Supervised, outputPrototype: SdkOutput, work: () => T): T {
  if (!watched.has(outputPrototype)) countApplies(outputPrototype);
  // The listeners are never removed, because a program's promises may still be rejected after its run has ended.
  if (!isListening) process.on("unhandledRejection", onRejection).on("uncaughtException", onException);
  isListening = true;
  return current.run(program, work);
}

/** Tracks unfinished `apply` calls. The SDK does not wait for them, so resources that they declare would be deleted. */
function countApplies(prototype: SdkOutput): void {
  const { apply } = prototype;
  watched.add(prototype);
  prototype.apply = function (...args) {
    const result = apply.call(this, ...args);
    const applies = current.getStore()?.applies;
    if (!applies) return result;
    const close = (): boolean => applies.delete(settled);
    // An output has several promises. Only this one is handled, so a failure still surfaces as an unhandled rejection.
    const settled: Promise<unknown> = result.isSecret.then(close, close);
    applies.add(settled);
    return result;
  };
}

function onRejection(error: unknown): void {
  const program = current.getStore();
  if (program) program.fail(error);
  else if (process.listenerCount("unhandledRejection") === 1) throw error;
}

/** An error of the caller's own ends the process, as it would have without this listener. */
function onException(error: unknown): void {
  const program = current.getStore();
  if (program) return program.fail(error);
  if (process.listenerCount("uncaughtException") > 1) return;
  process.off("uncaughtException", onException);
  process.nextTick(() => {
    throw error;
  });
}
