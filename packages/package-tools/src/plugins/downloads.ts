import pLimit from "p-limit";

const DEFAULT_AT_ONCE = 4;

/**
 * Runs `work` on each item. After a failure it still waits for the others, so that none is left half done. 0 is no
 * limit.
 */
export async function inParallel<T, U>(
  items: readonly T[],
  work: (item: T) => Promise<U>,
  atOnce: number = DEFAULT_AT_ONCE,
): Promise<U[]> {
  const limit = pLimit(atOnce || Infinity);
  const results = items.map((item) => limit(() => work(item)));
  await Promise.allSettled(results);
  return Promise.all(results);
}
