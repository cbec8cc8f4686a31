import pLimit from "p-limit";
import { Conflict, type Store } from "./store.js";

const CALLS_AT_ONCE = 16;

export function mapLimited<T, U>(items: readonly T[], work: (item: T) => Promise<U>, atOnce?: number): Promise<U[]> {
  const limit = pLimit(atOnce && atOnce >= 1 ? Math.floor(atOnce) : CALLS_AT_ONCE);
  return Promise.all(items.map((item) => limit(() => work(item))));
}

export async function deleteAll(store: Store, objects: readonly { readonly key: string }[]): Promise<void> {
  await mapLimited(objects, ({ key }) => store.delete(key));
}

/** Gives false if the object was there already. */
export async function putIfAbsent(store: Store, key: string, data: Buffer | string): Promise<boolean> {
  try {
    await store.put(key, Buffer.isBuffer(data) ? data : Buffer.from(data), null);
    return true;
  } catch (error) {
    if (error instanceof Conflict) return false;
    throw error;
  }
}
