import { setTimeout as sleep } from "node:timers/promises";
import { isPurlinError } from "@purlin/model";
import { type Environment, positiveNumber, type Telemetry } from "@purlin/plugin-kit";
import pRetry from "p-retry";
import { isTransient, storeFailure, TimedOut } from "./failures.js";
import { Conflict, type OutageWait, type Store, supportOf } from "./store.js";

export interface RetryPolicy {
  readonly attempts: number;
  readonly firstDelayMs: number;
  /** For one attempt. Without it an attempt may take any time. */
  readonly timeoutMs?: number | undefined;
}

const DEFAULT_TIMEOUT_SECONDS = 120;
const LONGEST_DELAY_MS = 2000;
/** How long `close` waits for calls that are under way. */
const CLOSE_WAIT_MS = 1000;

/** How long one call to a remote store may take. */
export function callTimeoutMs(env: Environment): number {
  return positiveNumber(env, "PURLIN_STORE_TIMEOUT", DEFAULT_TIMEOUT_SECONDS) * 1000;
}

/** Adds retries to those of the store's SDK, and turns failures into errors that name the store. */
export function resilient(store: Store, label: string, policy: RetryPolicy, telemetry?: Telemetry): Store {
  const waits = new Set<OutageWait>();
  const running = new Set<Promise<unknown>>();
  let isClosed = false;

  function retry<T>(action: string, key: string, attempt: () => Promise<T>): Promise<T> {
    const started = Date.now();
    let timeouts = 0;
    async function once(): Promise<T> {
      const call = (): Promise<T> => {
        const result = withTimeout(attempt(), policy.timeoutMs).finally(() => running.delete(result));
        running.add(result);
        return result;
      };
      try {
        return await (telemetry ? telemetry.span(`store ${action}`, key, call) : call());
      } catch (error) {
        if (error instanceof Conflict || isPurlinError(error)) throw error;
        throw storeFailure(`cannot ${action} ${key} in ${label}`, error, store.network);
      }
    }
    function shouldRetry({ error, attemptNumber }: { error: Error; attemptNumber: number }): boolean {
      if (isClosed || !isPurlinError(error, "STORE_FAILED")) return false;
      const wait = [...waits].find(({ ms }) => Date.now() - started < ms);
      // An attempt that times out may take longer than the whole wait, so an update allows only two of those.
      if (error.cause instanceof TimedOut && ++timeouts > 1 && waits.size > 0 && !wait) return false;
      if (attemptNumber < policy.attempts && isTransient(error.cause)) return true;
      wait?.onWait(error);
      return wait !== undefined;
    }
    const delays = { minTimeout: policy.firstDelayMs, maxTimeout: LONGEST_DELAY_MS, randomize: true };
    return pRetry(once, { ...delays, retries: Infinity, shouldRetry });
  }

  const { staging } = store;
  return {
    get: (key) => retry("read", key, () => store.get(key)),
    list: (prefix) => retry("list", prefix, () => store.list(prefix)),
    put: (key, data, expected) =>
      retry("write", key, async () => {
        try {
          return await store.put(key, data, expected);
        } catch (error) {
          // An earlier attempt, ours or the SDK's, may have succeeded, and only its reply was lost.
          const found = error instanceof Conflict ? await store.get(key) : undefined;
          if (found?.data.equals(data)) return found.version;
          throw error;
        }
      }),
    delete: (key, expected) => retry("delete", key, () => store.delete(key, expected)),
    support: () => retry("test", "conditional writes", () => supportOf(store)),
    async throughOutages(wait, work) {
      waits.add(wait);
      try {
        return await work();
      } finally {
        waits.delete(wait);
      }
    },
    touch: store.touch?.bind(store),
    async close() {
      isClosed = true;
      // When one of several parallel calls fails, the others are still under way. If closing broke their connections,
      // the SDK would retry them, and keep the process alive.
      const closed = new AbortController();
      await Promise.race([Promise.allSettled(running), sleep(CLOSE_WAIT_MS, undefined, { signal: closed.signal })]);
      closed.abort();
      await store.close?.();
    },
    staging: staging && {
      async stage(folder, key, data, expected) {
        const commit = await retry("write", key, () => staging.stage(folder, key, data, expected));
        return () => retry("write", key, commit);
      },
      revoke: (folder) => retry("delete", folder, () => staging.revoke(folder)),
    },
  };
}

async function withTimeout<T>(work: Promise<T>, ms: number | undefined): Promise<T> {
  if (ms === undefined) return work;
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new TimedOut(`no answer within ${ms / 1000} s`)), ms)),
  );
  return Promise.race([work, timeout]).finally(() => clearTimeout(timer));
}
