// Asks a server for jobs, and hands each to an executor.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isPurlinError, messageOf, PurlinError, type TakenJob, type TakeRequest } from "@purlin/model";
import type { Executor } from "./executor.js";
import { isLost, isOutage, type ServerClient } from "./server-client.js";

export interface RunnerSettings extends TakeRequest {
  readonly server: ServerClient;
  /** The pool's token. */
  readonly token: string;
  readonly executor: Executor;
  /** The most jobs at once. */
  readonly concurrency: number;
  /** How long to wait, on average, when there is no job. */
  readonly pollSeconds: number;
  /** Takes no further job, and waits for those under way. */
  readonly drain: AbortSignal;
  /** Cancels those too. */
  readonly cancel: AbortSignal;
  readonly log: (line: string) => void;
}

/** Runs until it is told to stop, or until the server refuses its token. Either way, its jobs end first. */
export async function takeRuns(settings: RunnerSettings): Promise<void> {
  const { executor, concurrency, drain, cancel, log } = settings;
  const take = jobSource(settings);
  const running = new Set<Promise<void>>();
  setMaxListeners(0, cancel);
  async function execute(job: TakenJob): Promise<void> {
    const name = `Run ${job.version} of ${job.stack}`;
    log(`${name} is taken.`);
    const outcome = await executor.execute(job, cancel).catch((error: unknown) => `failed: ${messageOf(error)}`);
    log(`${name} ${outcome.replace(/\.?$/, ".")}`);
  }
  try {
    while (!drain.aborted) {
      const job = await take();
      if (job) {
        const done: Promise<void> = execute(job).finally(() => running.delete(done));
        running.add(done);
      } else {
        await sleep(settings.pollSeconds * 1000 * (0.5 + Math.random()), undefined, { signal: drain }).catch(
          () => undefined,
        );
      }
      if (running.size >= concurrency) await Promise.race(running);
    }
  } finally {
    await Promise.all(running);
  }
}

/** Returns a function that asks for one job. It logs when the server starts to answer, and when it stops. */
function jobSource({ server, token, runner, leaseSeconds, log }: RunnerSettings): () => Promise<TakenJob | undefined> {
  let isConnected: boolean | undefined;
  return async () => {
    try {
      const job = await server.call<TakenJob>({ path: "runner/take", token, body: { runner, leaseSeconds } });
      if (!isConnected) log(`Taking runs from ${server.url}.`);
      isConnected = true;
      return job;
    } catch (error) {
      if (isLost(error)) {
        throw new PurlinError("LOGIN_REQUIRED", `${server.url} does not take this token for that of a runner pool`, {
          hint: "`purlin runner pool add NAME` makes a pool, and `purlin runner pool token NAME` replaces its token.",
        });
      }
      if (!isOutage(error) || !isPurlinError(error)) throw error;
      if (isConnected !== false) log(`${error.message}. Trying again until it answers.`);
      isConnected = false;
      return undefined;
    }
  };
}
