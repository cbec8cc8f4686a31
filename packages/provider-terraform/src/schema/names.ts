/** A large schema has a few thousand names, in hundreds of thousands of places. */
function remembering(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => {
    let converted = known.get(name);
    if (converted === undefined) known.set(name, (converted = convert(name)));
    return converted;
  };
}

export const camelCase: (name: string) => string = remembering((name) =>
  name.replace(/[^A-Za-z\d]+(.?)/g, (_, next: string, at: number) => (at === 0 ? next : next.toUpperCase())),
);

export const pascalCase: (name: string) => string = remembering((name) =>
  camelCase(name).replace(/^./, (first) => first.toUpperCase()),
);

/** Hands out unique names. Case is ignored, because names also become file names. */
export class Names {
  readonly #taken: Set<string>;

  constructor(reserved: readonly string[] = []) {
    this.#taken = new Set(reserved.map((name) => name.toLowerCase()));
  }

  /** Returns `preferred` if it is free, and otherwise `fallback`, with a number if needed. */
  claim(preferred: string, fallback: string = preferred): string {
    let name = preferred && !this.#taken.has(preferred.toLowerCase()) ? preferred : fallback;
    for (let number = 2; this.#taken.has(name.toLowerCase()); number++) name = `${fallback}${number}`;
    this.#taken.add(name.toLowerCase());
    return name;
  }
}
