import { errnoOf, isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { Telemetry } from "@purlin/plugin-kit";
import pRetry from "p-retry";
import { Conflict, type OutageWait, type Store } from "./store.js";
import { statusOf } from "./url.js";

export interface RetryPolicy {
  readonly attempts: number;
  readonly firstDelayMs: number;
  /** For one attempt. Without it an attempt may take any time. */
  readonly timeoutMs?: number | undefined;
}

const LONGEST_DELAY_MS = 2000;
const TRANSIENT_STATUSES = [408, 409, 429, 500, 502, 503, 504];
/** Network errors, and PostgreSQL's classes for a lost connection, a shutdown and too many clients. */
const TRANSIENT_CODES =
  /^(ECONN(RESET|REFUSED|ABORTED)|ETIMEDOUT|EPIPE|EAI_AGAIN|REQUEST_SEND_ERROR|08...|57P0.|53300)$/;

class TimedOut extends Error {}

/** Adds retries, and turns failures into errors that name the store. */
export function resilient(store: Store, label: string, policy: RetryPolicy, telemetry?: Telemetry): Store {
  const waits = new Set<OutageWait>();

  function retry<T>(action: string, key: string, attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    const started = Date.now();
    let timeouts = 0;
    async function once(tried: number): Promise<T> {
      const call = (): Promise<T> => withTimeout(attempt(tried > 1), policy.timeoutMs);
      try {
        return await (telemetry ? telemetry.span(`store ${action}`, key, call) : call());
      } catch (error) {
        if (error instanceof Conflict || isPurlinError(error)) throw error;
        throw storeFailure(`cannot ${action} ${key} in ${label}`, error);
      }
    }
    function shouldRetry({ error, attemptNumber }: { error: Error; attemptNumber: number }): boolean {
      if (!isPurlinError(error, "STORE_FAILED")) return false;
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
      retry("write", key, async (isRetry) => {
        try {
          return await store.put(key, data, expected);
        } catch (error) {
          // The earlier attempt may have succeeded, and only its reply was lost.
          const found = error instanceof Conflict && isRetry ? await store.get(key) : undefined;
          if (found?.data.equals(data)) return found.version;
          throw error;
        }
      }),
    delete: (key, expected) => retry("delete", key, () => store.delete(key, expected)),
    async throughOutages(wait, work) {
      waits.add(wait);
      try {
        return await work();
      } finally {
        waits.delete(wait);
      }
    },
    touch: store.touch?.bind(store),
    close: store.close?.bind(store),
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

function isTransient(error: unknown): boolean {
  if (error instanceof TimedOut || TRANSIENT_STATUSES.includes(statusOf(error) ?? 0)) return true;
  return TRANSIENT_CODES.test(errnoOf(error) ?? "") || /socket hang up|Connection terminated/.test(messageOf(error));
}

function storeFailure(what: string, cause: unknown): PurlinError {
  const status = statusOf(cause);
  const code = errnoOf(cause) ?? "";
  const reason = (messageOf(cause).split("\n")[0] || code || String(cause)) + (status ? ` (HTTP ${status})` : "");
  if (status === 401 || status === 403 || ["EACCES", "EPERM", "EROFS", "42501", "28P01"].includes(code)) {
    return new PurlinError("STORE_DENIED", `${what}: ${reason}`, {
      cause,
      hint: "Check the credentials. docs/state.md lists the permissions that each command needs.",
    });
  }
  const remedy =
    code === "ENOSPC" || code === "EDQUOT" ? "Free some space" : "Make sure that the store exists and can be reached";
  return new PurlinError("STORE_FAILED", `${what}: ${reason}`, {
    cause,
    hint: `${remedy}, and run the command again.`,
  });
}
