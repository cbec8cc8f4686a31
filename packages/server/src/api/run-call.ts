// What the routes of runs, their settings and their schedules share.
import { z } from "zod";
import { changing, STACK, type StackCall } from "../http/route.js";
import { type Sealer, sealerOf } from "../runs/sealing.js";
import type { Locked } from "../stacks/locking.js";

export const RUNS: string = `${STACK}/deployments`;

/** A whole number in a query. */
export function count(min: number, max = 1_000_000_000): z.ZodType<number, string> {
  return z.string().regex(/^\d{1,10}$/, "expected a whole number").transform(Number).pipe(z.number().min(min).max(max));
}

/** Like `changing`, for work on what is encrypted. */
export async function changingSealed<T>(call: StackCall, work: (locked: Locked, sealer: Sealer) => Promise<T>): Promise<T> {
  const sealer = await sealerOf(call.instance, call.stack);
  return changing(call, (locked) => work(locked, sealer));
}

/** Pulumi's document has 200, and not 204, for most calls that have nothing to say. */
export async function done(work: Promise<void>): Promise<object> {
  await work;
  return {};
}
