/** Collects the helper functions that a generated program uses. */
export class Helpers<Name extends string> {
  readonly #used = new Set<Name>();

  /** `sourceOf` may import modules into the file, so it is called only for the file that defines the helper. */
  constructor(readonly sourceOf: (name: Name) => string) {}

  use(name: Name): string {
    this.#used.add(name);
    return name;
  }

  get names(): Name[] {
    return [...this.#used].sort();
  }

  get sources(): string[] {
    const sources = new Map<Name, string>();
    // The loop also visits the helpers that a source uses.
    for (const name of this.#used) sources.set(name, this.sourceOf(name));
    return this.names.map((name) => sources.get(name) ?? "");
  }
}
