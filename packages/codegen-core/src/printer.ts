import { Names } from "./names.js";

/** Lines of code, in arrays of any depth. `false` and `undefined` are skipped, so `condition && line` works. */
export type Lines = string | false | undefined | readonly Lines[];

export function flatten(lines: Lines, into: string[] = []): string[] {
  if (typeof lines === "string") into.push(lines);
  else if (lines) for (const line of lines) flatten(line, into);
  return into;
}

export function indent(lines: Lines, unit = "    "): string[] {
  return flatten(lines).map((line) => line && unit + line);
}

/** Indents `body` between `opening` and `closing`. An empty block stays on one line. */
export function block(opening: string, body: Lines, closing: string, unit?: string): string[] {
  const inside = indent(body, unit);
  return inside.length > 0 ? [opening, ...inside, closing] : [opening + closing];
}

/** Returns a string literal that is valid in TypeScript, Python and Go. */
export function quote(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  // Encoding as UTF-8 replaces lone surrogates, which Go rejects.
  return JSON.stringify(Buffer.from(text).toString()).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]/g, escape);
}

/** Returns a literal that is valid in TypeScript and Go. */
export function literal(value: string | number | boolean): string {
  return typeof value === "string" ? quote(value) : String(value);
}

/** A source file that collects its imports as its code uses them. */
export class SourceFile {
  readonly #aliases = new Map<string, string>();
  readonly #names = new Names();
  readonly #isDeclared: (name: string) => boolean;
  readonly #declarations: string[] = [];

  /** `isDeclared` tells which names are taken in the file. No import gets one of them as its alias. */
  constructor(isDeclared: (name: string) => boolean = () => false) {
    this.#isDeclared = isDeclared;
  }

  /** Imports `source` and returns its alias in this file. */
  use(source: string, preferred: string): string {
    let alias = this.#aliases.get(source);
    while (alias === undefined || this.#isDeclared(alias)) alias = this.#names.claim(preferred);
    this.#aliases.set(source, alias);
    return alias;
  }

  /** Appends top-level declarations. Empty ones are skipped. */
  add(...declarations: readonly Lines[]): void {
    for (const declaration of declarations) {
      const text = flatten(declaration).join("\n");
      if (text !== "") this.#declarations.push(text);
    }
  }

  get isEmpty(): boolean {
    return this.#declarations.length === 0;
  }

  /** Sorted by source. */
  get imports(): (readonly [source: string, alias: string])[] {
    return [...this.#aliases].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  /** Returns the text of the file. `head` receives the sorted imports and prints what comes before the declarations. */
  render(head: (imports: readonly (readonly [source: string, alias: string])[]) => Lines, gap = "\n\n"): string {
    const top = flatten(head(this.imports));
    return `${[top.join("\n").trimEnd(), ...this.#declarations].join(gap)}\n`;
  }
}
