import { type PurlinError, referencedUrns, type ResourceState, type Urn, UrnPatterns } from "@purlin/model";

export interface ScopeOptions {
  readonly targets: readonly string[];
  readonly targetDependents: boolean;
  readonly excludes: readonly string[];
  readonly excludeDependents: boolean;
  readonly replaces: readonly string[];
}

/** Which resources an operation may touch. Show it each resource after those that it refers to. */
export class Scope {
  readonly #targets: Selection;
  readonly #excludes: Selection;
  readonly #replaces: Selection;

  constructor(options: ScopeOptions, base: readonly ResourceState[]) {
    this.#targets = new Selection(new UrnPatterns("--target", options.targets), options.targetDependents);
    this.#excludes = new Selection(new UrnPatterns("--exclude", options.excludes), options.excludeDependents);
    this.#replaces = new Selection(new UrnPatterns("--replace", options.replaces), false);
    for (const resource of base) this.consider(resource);
  }

  /** `formerUrn` is the one that an alias led to. */
  consider(resource: ResourceState, formerUrn?: Urn): void {
    for (const selection of [this.#targets, this.#excludes, this.#replaces]) selection.consider(resource, formerUrn);
  }

  includes(urn: Urn): boolean {
    return (this.#targets.patterns.isEmpty || this.#targets.has(urn)) && !this.excludes(urn);
  }

  excludes(urn: Urn): boolean {
    return this.#excludes.has(urn);
  }

  mustReplace(urn: Urn): boolean {
    return this.#replaces.has(urn);
  }

  /** Only what exists can be replaced, so this can be asked before the program runs. */
  assertReplacesMatched(): void {
    const { patterns } = this.#replaces;
    const [pattern] = patterns.unmatched;
    if (pattern !== undefined) throw patterns.notFound(pattern);
  }

  /** A URN after `--exclude` that matches nothing is a typo. A pattern there may well be meant for other stacks. */
  unmatchedExclude(): string | undefined {
    return this.#excludes.patterns.unmatched.find((pattern) => !pattern.includes("*"));
  }

  /** What is wrong with the patterns that have matched nothing. One target is enough for a run to make sense. */
  findUnmatched(): { error: PurlinError | undefined; warnings: PurlinError[] } {
    const { patterns: targets } = this.#targets;
    const missed = targets.unmatched.map((pattern) => targets.notFound(pattern));
    const exclude = this.unmatchedExclude();
    const error = exclude === undefined ? undefined : this.#excludes.patterns.notFound(exclude);
    return targets.hasMatched ? { error, warnings: missed } : { error: missed[0] ?? error, warnings: [] };
  }
}

class Selection {
  readonly #members = new Set<Urn>();

  constructor(
    readonly patterns: UrnPatterns,
    readonly withDependents: boolean,
  ) {}

  consider(resource: ResourceState, formerUrn: Urn | undefined): void {
    if (this.patterns.isEmpty) return;
    const selected =
      this.patterns.matches(resource.urn) ||
      (formerUrn !== undefined && this.has(formerUrn)) ||
      // What a replaced entry once referred to says nothing about its successor.
      (this.withDependents && !resource.delete && [...referencedUrns(resource)].some((urn) => this.has(urn)));
    if (!selected) return;
    this.#members.add(resource.urn);
    if (formerUrn) this.#members.add(formerUrn);
  }

  has(urn: Urn): boolean {
    return this.#members.has(urn);
  }
}
