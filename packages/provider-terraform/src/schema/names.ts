export function camelCase(name: string): string {
  return name.replace(/[^A-Za-z\d]+(.?)/g, (_, next: string, at: number) => (at === 0 ? next : next.toUpperCase()));
}

export function pascalCase(name: string): string {
  return camelCase(name).replace(/^./, (first) => first.toUpperCase());
}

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
