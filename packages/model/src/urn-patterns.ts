import { PurlinError } from "./error.js";
import { isUrn, type Urn } from "./urn.js";

/** The URNs after a flag such as `--target`. `*` stops at a colon, and `**` does not. It remembers what it matched. */
export class UrnPatterns {
  readonly #literals: ReadonlySet<string>;
  readonly #globs: readonly (readonly [text: string, parts: readonly string[]])[];
  readonly #unmatched: Set<string>;

  constructor(
    readonly flag: string,
    patterns: readonly string[],
  ) {
    const invalid = patterns.find((pattern) => !pattern.includes("*") && !isUrn(pattern));
    if (invalid !== undefined) {
      throw new PurlinError("INVALID_URN", `${flag} ${invalid} is neither a URN nor a pattern`, {
        hint: `To choose a resource by name, write ${flag} '**::${invalid}'.`,
      });
    }
    this.#literals = new Set(patterns);
    this.#globs = patterns.filter((text) => text.includes("*")).map((text) => [text, text.match(/\*\*+|[^]/g) ?? []]);
    this.#unmatched = new Set(patterns);
  }

  get isEmpty(): boolean {
    return this.#literals.size === 0;
  }

  matches(urn: Urn): boolean {
    const hits = this.#globs.filter(([, parts]) => globMatches(parts, urn)).map(([text]) => text);
    if (this.#literals.has(urn)) hits.push(urn);
    for (const hit of hits) this.#unmatched.delete(hit);
    return hits.length > 0;
  }

  get unmatched(): string[] {
    return [...this.#unmatched];
  }

  get hasMatched(): boolean {
    return this.#unmatched.size < this.#literals.size;
  }

  notFound(pattern: string): PurlinError {
    return new PurlinError("TARGET_NOT_FOUND", `${this.flag} ${pattern} matches no resource`, {
      hint: "`purlin stack export` shows the URNs. Quote them, because a shell expands `$` and `*`.",
    });
  }
}

/** Tracks every position that the pattern can have reached. A regular expression could take exponential time. */
function globMatches(parts: readonly string[], text: string): boolean {
  let positions = [0];
  for (const part of parts) {
    const next: number[] = [];
    for (const start of positions) {
      if (!part.startsWith("*")) {
        if (text[start] === part) next.push(start + 1);
      } else if (start > (next.at(-1) ?? -1)) {
        const colon = part === "*" ? text.indexOf(":", start) : -1;
        for (let at = start; at <= (colon < 0 ? text.length : colon); at++) next.push(at);
      }
    }
    if (next.length === 0) return false;
    positions = next;
  }
  return positions.at(-1) === text.length;
}
