// Pairs the resources that a preview deletes with those that it creates.
import { inputsLookAlike, parseUrn, type PropertyMap, type Urn } from "@purlin/model";

export interface Entry {
  readonly urn: Urn;
  readonly type: string;
  readonly inputs: PropertyMap;
  /** What it refers to: by the input that does, and under an empty key its parent. */
  readonly links: ReadonlyMap<string, readonly Urn[]>;
}

export type Pair = readonly [old: Entry, next: Entry];

/** For one type. Past this, only resources that have kept their names are compared. */
const MOST_COMPARISONS = 250_000;

export class Matcher {
  /** The new entry of each old one that has been paired. */
  readonly matched = new Map<Entry, Entry>();
  /** For an old entry that is still open, the new ones that it could be. */
  readonly #candidates = new Map<Entry, Entry[]>();
  readonly #newUrns = new Map<Urn, Urn>();
  /** How many pairs have a link that leads to this old URN before, and to that new one after. */
  readonly #votes = new Map<string, number>();
  readonly #taken = new Set<Entry>();

  /** `deleted` is in the order of the state. `kept` has the resources that stay under their URNs. */
  constructor(
    readonly deleted: readonly Entry[],
    readonly created: readonly Entry[],
    kept: readonly Pair[],
  ) {
    for (const pair of kept) this.#vote(pair);
    const possible = new Map<Urn, Set<Urn>>();
    for (const type of new Set(deleted.map((entry) => entry.type))) {
      const [olds = [], news = []] = [deleted, created].map((entries) =>
        entries.filter((entry) => entry.type === type),
      );
      const byName = new Map<string, Entry[]>();
      for (const next of news) byName.set(nameOf(next), [...(byName.get(nameOf(next)) ?? []), next]);
      for (const old of olds) {
        const compared = olds.length * news.length > MOST_COMPARISONS ? (byName.get(nameOf(old)) ?? []) : news;
        this.#candidates.set(
          old,
          compared.filter((next) => inputsLookAlike(old, next)),
        );
      }
    }
    // An unknown input agrees with anything, so what it comes from has to be able to match too.
    for (const old of deleted) {
      const follows = (next: Entry): boolean =>
        projectOf(old.urn) !== projectOf(next.urn) ||
        [...old.links].every(([key, urns]) => {
          const [now = [], gone] = [next.links.get(key), urns.flatMap((urn) => possible.get(urn) ?? [])];
          return (
            key === "" ||
            now.length === 0 ||
            gone.every(
              (could) =>
                now.some((urn) => could.has(urn)) || [...could].some((urn) => projectOf(urn) !== projectOf(next.urn)),
            )
          );
        });
      const candidates = (this.#candidates.get(old) ?? []).filter(follows);
      this.#candidates.set(old, candidates);
      possible.set(old.urn, new Set(candidates.map(({ urn }) => urn)));
    }
  }

  /** Without `next`, the old resource is really to be deleted. */
  decide(old: Entry, next: Entry | undefined): void {
    this.#candidates.delete(old);
    if (!next) return;
    this.matched.set(old, next);
    this.#taken.add(next);
    this.#newUrns.set(old.urn, next.urn);
    this.#vote([old, next]);
  }

  /** Pairs those that are each other's only best choice, until that decides no more. */
  settle(): void {
    for (let pairs = this.#certain(); pairs.length > 0; pairs = this.#certain())
      for (const pair of pairs) this.decide(...pair);
  }

  /** The old entries that are still open, each with its choices. One that has changed too may be a namesake of its type. */
  open(): [Entry, Entry[]][] {
    const free = this.created.filter((next) => !this.#taken.has(next));
    return [...this.#candidates].flatMap(([old, candidates]): [Entry, Entry[]][] => {
      const alike = candidates.filter((next) => !this.#taken.has(next));
      const choices =
        alike.length > 0
          ? alike
          : free.filter(
              (next) =>
                next.type === old.type && (nameOf(next) === nameOf(old) || this.#votes.has(`${old.urn} ${next.urn}`)),
            );
      return choices.length > 0 ? [[old, choices]] : [];
    });
  }

  #certain(): Pair[] {
    const best = new Map<Entry, { score: number; others: Entry[] }>();
    function offer(entry: Entry, other: Entry, score: number): void {
      const known = best.get(entry);
      if (!known || score > known.score) best.set(entry, { score, others: [other] });
      else if (score === known.score) known.others.push(other);
    }
    for (const [old, candidates] of this.#candidates) {
      for (const next of candidates.filter((each) => !this.#taken.has(each))) {
        const score = this.#score(old, next);
        offer(old, next, score);
        offer(next, old, score);
      }
    }
    const only = (entry: Entry): Entry | undefined => {
      const [first, second] = best.get(entry)?.others ?? [];
      return second ? undefined : first;
    };
    const pairs = [...this.#candidates.keys()].flatMap((old): Pair[] => {
      const next = only(old);
      return next && only(next) === old ? [[old, next]] : [];
    });
    // Those with the most evidence go first, since they may be evidence for the others.
    const highest = pairs.reduce((most, [old]) => Math.max(most, best.get(old)?.score ?? 0), 0);
    return pairs.filter(([old]) => best.get(old)?.score === highest);
  }

  /** Links count for more than a name, which another resource may have taken over. */
  #score(old: Entry, next: Entry): number {
    const links = [...old.links].filter(([key, urns]) =>
      urns.some((urn) => next.links.get(key)?.includes(this.#newUrns.get(urn) ?? urn)),
    );
    return 2 * (links.length + (this.#votes.get(`${old.urn} ${next.urn}`) ?? 0)) + Number(nameOf(old) === nameOf(next));
  }

  #vote([old, next]: Pair): void {
    for (const [key, urns] of old.links) {
      for (const ballot of urns.flatMap((before) => next.links.get(key)?.map((after) => `${before} ${after}`) ?? []))
        this.#votes.set(ballot, (this.#votes.get(ballot) ?? 0) + 1);
    }
  }
}

function nameOf({ urn }: Entry): string {
  return parseUrn(urn).name;
}

function projectOf(urn: Urn): string {
  return parseUrn(urn).project;
}
