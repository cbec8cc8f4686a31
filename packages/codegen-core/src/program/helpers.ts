/** Collects the helper functions that a generated program uses. A helper's source may use other helpers. */
export class Helpers<Name extends string> {
  readonly #used = new Map<Name, string>();

  constructor(readonly sourceOf: (name: Name) => string) {}

  use(name: Name): string {
    if (!this.#used.has(name)) this.#used.set(name, "").set(name, this.sourceOf(name));
    return name;
  }

  get sources(): string[] {
    return [...this.#used].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
  }
}
