import { formatProviderReference, isProviderType } from "../provider-reference.js";
import { edgesOf, type Resource } from "./resource.js";

/**
 * Puts each resource after what it refers to, moving as little as it can: a valid order comes back unchanged.
 * Resources whose references can never be met go last, where the integrity check finds them.
 */
export function orderResources<R extends Resource<unknown>>(resources: readonly R[]): R[] {
  const ordered: R[] = [];
  // URNs, and references of providers.
  const provided = new Set<string>();
  const waiting = new Map<string, Waiter<R>[]>();
  const offered = new Set(resources.flatMap(offers));

  for (const resource of resources) {
    const queue: Waiter<R>[] = [{ resource, needs: needs(resource, offered) }];
    for (const waiter of queue) {
      while (waiter.needs.length > 0 && provided.has(waiter.needs.at(-1) ?? "")) waiter.needs.pop();
      const missing = waiter.needs.at(-1);
      if (missing !== undefined) {
        const waiters = waiting.get(missing);
        if (waiters) waiters.push(waiter);
        else waiting.set(missing, [waiter]);
        continue;
      }
      ordered.push(waiter.resource);
      for (const key of offers(waiter.resource)) {
        provided.add(key);
        for (const woken of waiting.get(key) ?? []) queue.push(woken);
        waiting.delete(key);
      }
    }
  }
  if (waiting.size === 0) return ordered;
  const placed = new Set(ordered);
  return [...ordered, ...resources.filter((resource) => !placed.has(resource))];
}

interface Waiter<R> {
  readonly resource: R;
  readonly needs: string[];
}

function offers({ urn, type, id = "" }: Resource<unknown>): string[] {
  return isProviderType(type) ? [urn, formatProviderReference({ urn, id })] : [urn];
}

function needs(resource: Resource<unknown>, offered: ReadonlySet<string>): string[] {
  const keys: string[] = edgesOf(resource).map((edge) => edge.urn);
  // A resource that waits for its replacement may have outlived its provider.
  if (resource.provider && !resource.pendingReplacement && offered.has(resource.provider)) keys.push(resource.provider);
  return keys;
}
