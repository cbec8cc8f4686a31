/** Stacks by name, each with those that it depends on. It may have cycles. */
export class Graph {
  readonly #upstreams = new Map<string, Set<string>>();
  #reversed: Graph | undefined;

  /** An edge to a name that is not in the graph, or from a name to itself, is left out. */
  constructor(names: Iterable<string>, upstreamsOf: (name: string) => Iterable<string> = () => []) {
    const all = new Set(names);
    for (const name of all)
      this.#upstreams.set(name, new Set([...upstreamsOf(name)].filter((other) => other !== name && all.has(other))));
  }

  get names(): string[] {
    return [...this.#upstreams.keys()];
  }

  /** The same stacks, each with those that depend on it. */
  get reversed(): Graph {
    if (this.#reversed) return this.#reversed;
    const reversed = new Graph(this.names);
    for (const [name, upstreams] of this.#upstreams)
      for (const each of upstreams) reversed.#upstreams.get(each)?.add(name);
    return (this.#reversed = reversed);
  }

  upstreamsOf(name: string): string[] {
    return [...(this.#upstreams.get(name) ?? [])];
  }

  /** All that these depend on, through at most `depth` edges. */
  reach(starts: Iterable<string>, depth = Infinity): Set<string> {
    const reached = new Set<string>();
    let frontier = [...starts];
    for (let level = 0; level < depth && frontier.length > 0; level++) {
      frontier = [...new Set(frontier.flatMap((name) => this.upstreamsOf(name)))].filter((name) => !reached.has(name));
      for (const name of frontier) reached.add(name);
    }
    return reached;
  }

  /** Keeps only these stacks. One that depends on another through those left out still does. */
  narrowedTo(names: ReadonlySet<string>): Graph {
    const outside = new Graph(this.names, (name) => (names.has(name) ? [] : this.upstreamsOf(name)));
    return new Graph(
      this.names.filter((name) => names.has(name)),
      (name) => [...this.upstreamsOf(name), ...outside.reach(this.upstreamsOf(name))],
    );
  }

  /** Returns the shortest path that leads from a stack back to it, with that stack at both ends. */
  cycleThrough(start: string): string[] | undefined {
    const paths = new Map([[start, [start]]]);
    for (const [name, path] of paths) {
      for (const next of this.upstreamsOf(name)) {
        if (next === start) return [...path, start];
        if (!paths.has(next)) paths.set(next, [...path, next]);
      }
    }
    return undefined;
  }

  /** Each comes after those that it depends on, except in a cycle. */
  ordered(): string[] {
    const [seen, order] = [new Set<string>(), [] as string[]];
    const visit = (name: string): void => {
      if (seen.has(name)) return;
      seen.add(name);
      this.upstreamsOf(name).forEach(visit);
      order.push(name);
    };
    this.names.forEach(visit);
    return order;
  }
}
