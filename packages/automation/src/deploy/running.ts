import type { EngineEvent } from "@purlin/model";
import { AsyncQueue } from "@purlin/protocol";
import type { DeployOutcome, RunOptions } from "./options.js";

/**
 * An operation that has started. Await it for its outcome, or iterate over it for its events from then on. The loop
 * throws if the operation fails. Leaving the loop does not stop the operation: `signal` does.
 */
export type Running = Promise<DeployOutcome> & AsyncIterable<EngineEvent>;

export function running<O extends RunOptions>(options: O, work: (options: O) => Promise<DeployOutcome>): Running {
  const listeners = new Set<AsyncQueue<EngineEvent>>();
  const onEvent: RunOptions["onEvent"] = (event, phase) => {
    options.onEvent?.(event, phase);
    for (const listener of listeners) listener.push(event);
  };
  const outcome = work({ ...options, onEvent });
  function listen(): AsyncIterator<EngineEvent> {
    const events = new AsyncQueue<EngineEvent>();
    listeners.add(events);
    outcome.then(
      () => events.end(),
      (error: unknown) => events.fail(error),
    );
    return (async function* () {
      try {
        yield* events;
      } finally {
        listeners.delete(events);
      }
    })();
  }
  return Object.assign(outcome, { [Symbol.asyncIterator]: listen });
}
