import { Names } from "./names.js";

/** Lines, nested at will. What is false or undefined is left out, so a condition can stand among them. */
export type Lines = string | false | undefined | readonly Lines[];

function flatten(lines: Lines, into: string[] = []): string[] {
  if (typeof lines === "string") into.push(lines);
  else if (lines) for (const line of lines) flatten(line, into);
  return into;
}

export function indent(lines: Lines, unit = "    "): string[] {
  return flatten(lines).map((line) => line && unit + line);
}

/** An empty block stays on one line. */
export function block(opening: string, body: Lines, closing: string, unit?: string): string[] {
  const inside = indent(body, unit);
  return inside.length > 0 ? [opening, ...inside, closing] : [opening + closing];
}

/** A string literal of TypeScript, Python and Go alike. */
export function quote(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  // Through UTF-8, which has no half of a surrogate pair: Go refuses those.
  return JSON.stringify(Buffer.from(text).toString()).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]/g, escape);
}

/** Of TypeScript and Go alike. */
export function literal(value: string | number | boolean): string {
  return typeof value === "string" ? quote(value) : String(value);
}

/** A file whose imports follow from what its code uses. */
export class SourceFile {
  readonly #aliases = new Map<string, string>();
  readonly #names = new Names();
  readonly #isDeclared: (name: string) => boolean;
  readonly #declarations: string[] = [];

  /** An import gets no name for which `isDeclared` holds. */
  constructor(isDeclared: (name: string) => boolean = () => false) {
    this.#isDeclared = isDeclared;
  }

  /** Imports `source`, and gives the name under which this file has it. */
  use(source: string, preferred: string): string {
    let alias = this.#aliases.get(source);
    while (alias === undefined || this.#isDeclared(alias)) alias = this.#names.claim(preferred);
    this.#aliases.set(source, alias);
    return alias;
  }

  /** Each is one declaration. */
  add(...declarations: readonly Lines[]): void {
    for (const declaration of declarations) {
      const text = flatten(declaration).join("\n");
      if (text !== "") this.#declarations.push(text);
    }
  }

  get isEmpty(): boolean {
    return this.#declarations.length === 0;
  }

  /** `head` is given the imports in order. */
  render(head: (imports: readonly (readonly [source: string, alias: string])[]) => Lines, gap = "\n\n"): string {
    const top = flatten(head([...this.#aliases].sort(([a], [b]) => (a < b ? -1 : 1))));
    return `${[top.join("\n").trimEnd(), ...this.#declarations].join(gap)}\n`;
  }
}
