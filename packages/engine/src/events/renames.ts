// A delete and a create that look like one resource under two names.
import { inputsLookAlike, parseUrn, type ResourceState } from "@purlin/model";

export interface Rename {
  readonly old: ResourceState;
  readonly next: ResourceState;
}

interface Named {
  readonly state: ResourceState;
  readonly name: string;
}

/** For one type. Past this, only resources that have kept their names are compared. */
const MOST_COMPARISONS = 250_000;

/** A child that an alias of its parent would take along is left out. */
export function findRenames(deleted: readonly ResourceState[], created: readonly ResourceState[]): Rename[] {
  const createdByType = groupBy(created.map(named), ({ state }) => state.type);
  const renames = [...groupBy(deleted.map(named), ({ state }) => state.type)].flatMap(([type, olds]) =>
    matches(olds, createdByType.get(type) ?? []),
  );
  const formerUrns = new Map(renames.map(({ old, next }) => [next.urn, old.urn]));
  return renames.filter(({ old, next }) => {
    if (!old.parent || !next.parent || formerUrns.get(next.parent) !== old.parent) return true;
    const name = parseUrn(next.urn).name;
    const parentName = parseUrn(next.parent).name;
    const inherited = name.startsWith(parentName) ? parseUrn(old.parent).name + name.slice(parentName.length) : name;
    return inherited !== parseUrn(old.urn).name;
  });
}

/** Only where each has no other candidate: a wrong alias would be worse than none. */
function matches(olds: readonly Named[], news: readonly Named[]): Rename[] {
  const byName = groupBy(news, ({ name }) => name);
  const isSmall = olds.length * news.length <= MOST_COMPARISONS;
  const pairs = olds.flatMap((old) => {
    const alike = (candidates: readonly Named[] = []): Named[] =>
      candidates.filter((next) => inputsLookAlike(old.state, next.state));
    const namesakes = alike(byName.get(old.name));
    const [only, ...others] = namesakes.length > 0 || !isSmall ? namesakes : alike(news);
    return only && others.length === 0 ? [{ old: old.state, next: only.state }] : [];
  });
  return [...groupBy(pairs, ({ next }) => next.urn).values()].filter(({ length }) => length === 1).flat();
}

function named(state: ResourceState): Named {
  return { state, name: parseUrn(state.urn).name };
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}
