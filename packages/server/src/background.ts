// Work that every instance repeats between its start and its close. Instances share the work through the database.
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, messageOf } from "@purlin/model";
import type { Instance } from "./instance.js";

export interface LoopContext {
  /** Is aborted when the instance closes. */
  readonly signal: AbortSignal;
  readonly log: (line: string) => void;
}

export interface Loop {
  /** Starts its lines in the log. */
  readonly name: string;
  /** The pause before each round. Rounds of one loop never overlap on one instance. */
  readonly intervalMs: number;
  run(instance: Instance, context: LoopContext): Promise<unknown>;
}

/** Returns a function that stops the loops, and waits for the rounds that are under way. */
export function startLoops(instance: Instance, loops: readonly Loop[], log: LoopContext["log"]): () => Promise<void> {
  const stopping = new AbortController();
  const running = loops.map((loop) =>
    // Each has its own signal, so that their listeners do not add up to Node's warning.
    repeat(instance, loop, { signal: AbortSignal.any([stopping.signal]), log: (line) => log(`${loop.name}: ${line}`) }),
  );
  return async () => {
    stopping.abort();
    await Promise.all(running);
  };
}

/** A round that fails does not end the loop. Its error is logged, unless the round before had the same one. */
async function repeat(instance: Instance, loop: Loop, context: LoopContext): Promise<void> {
  const { signal, log } = context;
  let lastProblem: string | undefined;
  while (!signal.aborted) {
    try {
      await sleep(loop.intervalMs, undefined, { signal });
      await loop.run(instance, context);
      lastProblem = undefined;
    } catch (error) {
      const problem = messageOf(error) || errnoOf(error) || "failed";
      if (!signal.aborted && problem !== lastProblem) log(problem);
      lastProblem = problem;
    }
  }
}
