import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isPurlinError, PurlinError } from "@purlin/model";
import { positiveNumber } from "@purlin/plugin-kit";
import type { StackLocation } from "../location.js";
import { deleteAll, mapLimited } from "../stores/bulk.js";
import type { ObjectInfo } from "../stores/store.js";
import { describeHolder, type Holder, isKnownDead, parseHolder, thisHolder } from "./holder.js";
import { obstacleToTakeover } from "./takeover.js";
import { Lease, RENEWALS_PER_LEASE } from "./lease.js";

export interface Lock extends ObjectInfo {
  readonly holder: Holder | undefined;
}

interface Refusal {
  /** Identifies each lock that is in the way. */
  readonly keys: readonly string[];
  readonly error: PurlinError;
}

const DEFAULT_LEASE_SECONDS = 60;
/** Two processes that write their locks at once both remove them. Trying again this often lets one of them win. */
const ATTEMPTS_AFTER_A_TIE = 8;
const LONGEST_PAUSE_MS = 2000;

export async function listLocks({ store, keys }: StackLocation): Promise<Lock[]> {
  const objects = await mapLimited(await store.list(keys.locks), ({ key }) => store.get(key));
  return objects.flatMap((object) =>
    object ? [{ key: object.key, modified: object.modified, holder: parseHolder(object.data) }] : [],
  );
}

export async function acquireLease(location: StackLocation, waitSeconds: number, signal?: AbortSignal): Promise<Lease> {
  const deadline = Date.now() + waitSeconds * 1000;
  let previous = new Set<string>();
  for (let attempt = 1; ; attempt++) {
    const outcome = await tryToLock(location).catch((error: unknown): Refusal => {
      // The store itself may have to wait for a lock before it takes a write.
      if (isPurlinError(error, "STACK_LOCKED")) return { keys: [error.message], error };
      throw error;
    });
    if (outcome instanceof Lease) return outcome;
    // A lock that is still there after a pause is held, and not just being tried.
    const isHeld = outcome.keys.some((key) => previous.has(key));
    if (Date.now() >= deadline && (isHeld || attempt >= ATTEMPTS_AFTER_A_TIE)) throw outcome.error;
    previous = new Set(outcome.keys);
    await sleep(Math.min(50 * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random()), undefined, { signal });
  }
}

/** Pulumi's protocol: write a lock, and keep it only if it is the only one. */
async function tryToLock(location: StackLocation): Promise<Lease | Refusal> {
  const { store, keys, env } = location;
  const leaseSeconds = positiveNumber(env, "PURLIN_LEASE_SECONDS", DEFAULT_LEASE_SECONDS);
  const holder = thisHolder(leaseSeconds);
  const key = `${keys.locks}${randomUUID()}.json`;
  const data = Buffer.from(JSON.stringify(holder));
  const writtenAt = Date.now();
  const version = await store.put(key, data, null);
  try {
    const locks = await listLocks(location);
    const others = locks.filter((lock) => lock.key !== key);
    // The time of our own lock is the store's clock, which is the only one that all holders share.
    const now = locks.find((lock) => lock.key === key)?.modified ?? 0;
    const dead = others.filter((lock) => lock.holder && isKnownDead(lock.holder));
    const expired = others.filter(
      (lock) => !dead.includes(lock) && now - lock.modified > (lock.holder?.purlin?.leaseSeconds ?? Infinity) * 1000,
    );
    const live = others.filter((lock) => !dead.includes(lock) && !expired.includes(lock));
    const mayTakeOver = now > 0 && others.length > 0 && live.length === 0;
    const obstacle = mayTakeOver ? await obstacleToTakeover(location, key, expired.length > 0) : undefined;
    if (now > 0 && live.length === 0 && !obstacle) {
      await deleteAll(store, others);
      return new Lease(
        location,
        { key, holder, version, intervalMs: (leaseSeconds * 1000) / RENEWALS_PER_LEASE },
        writtenAt,
      );
    }
    await store.delete(key);
    if (live.length === 0 && !obstacle) return { keys: [], error: ownLockUnlisted(location) };
    return refusal(obstacle ? others : live, obstacle);
  } catch (error) {
    await store.delete(key).catch(() => undefined);
    throw error;
  }
}

function refusal(locks: readonly Lock[], obstacle: string | undefined): Refusal {
  const list = locks.map(({ key, holder }) => `\n  ${key}: ${describeHolder(holder)}`).join("");
  const error = new PurlinError("STACK_LOCKED", `the stack is currently locked by ${locks.length} lock(s):${list}`, {
    hint: obstacle
      ? `${obstacle} Make sure that its process has ended, and run \`purlin cancel\`.`
      : "Wait for that update, as with --wait-for-lock 10m, or end it with `purlin cancel`.",
  });
  return { keys: locks.map(({ key }) => key), error };
}

function ownLockUnlisted({ url }: StackLocation): PurlinError {
  return new PurlinError("STORE_FAILED", `${url} does not list a lock that was just written to it`, {
    hint: "Locks need a store whose listings are up to date. Reach it without a cache, a CDN or a replica in between.",
  });
}
