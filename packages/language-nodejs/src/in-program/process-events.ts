import type { EventEmitter } from "node:events";

export type Observer = (event: string | symbol, argument: unknown) => void;

export const ERROR_EVENTS: readonly string[] = ["uncaughtExceptionMonitor", "unhandledRejection"];
export const STOP_SIGNALS: readonly string[] = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/** A wrapper and not listeners: the program cannot remove it, and it does not change what a signal does. */
export function observeNode(process: EventEmitter, observe: Observer): void {
  const emit = process.emit.bind(process);
  process.emit = (event: string | symbol, ...args: unknown[]) => (observe(event, args[0]), emit(event, ...args));
}

/**
 * Bun calls the listeners of its own events without going through `emit`. So this keeps a listener in front of the
 * program's, for as long as there are any: a listener changes what a signal or a rejection does.
 */
export function observeBun(process: EventEmitter, observe: Observer): void {
  const listenerOf = (event: string) => (argument: unknown) => observe(event, argument);
  const optional = [...STOP_SIGNALS, "unhandledRejection"];
  const ours = new Map(
    ["beforeExit", "exit", ...ERROR_EVENTS, ...STOP_SIGNALS].map((name) => [name, listenerOf(name)]),
  );
  const add = process.prependListener.bind(process);
  const remove = process.removeListener.bind(process);
  function update(): void {
    for (const [event, listener] of ours) {
      const present = process.listeners(event);
      const isWanted = !optional.includes(event) || present.some((other) => other !== listener);
      if (isWanted && present[0] === listener) continue;
      if (present.includes(listener)) remove(event, listener);
      if (isWanted) add(event, listener);
    }
  }
  const adding = ["on", "once", "addListener", "prependListener", "prependOnceListener"] as const;
  for (const name of [...adding, "off", "removeListener", "removeAllListeners"] as const) {
    const original = process[name].bind(process) as (...args: unknown[]) => EventEmitter;
    process[name] = (...args: unknown[]) => (original(...args), update(), process);
  }
  // A listener that was added with `once` goes without any of those calls.
  for (const event of optional) ours.set(event, (argument) => (observe(event, argument), queueMicrotask(update)));
  update();
}
