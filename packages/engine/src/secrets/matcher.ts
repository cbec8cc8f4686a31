import { MAX_PATTERN_LENGTH, TextSearch } from "@purlin/model";
import { spellingsOf } from "./spellings.js";
import type { SecretText } from "./texts.js";
import { readingsOf } from "./unescape.js";

interface Candidate {
  readonly secret: string;
  readonly wordOnly: boolean;
  /** Set when the pattern is only a piece of the spelling: all of it, without white space. */
  readonly complete: string | undefined;
}

const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const ASCII_RUN = new RegExp(`[A-Za-z\\d]{1,${MAX_PATTERN_LENGTH}}`, "g");
const NUMBER = /^-?[\d.]+$/;
const SHORTEST_WHOLE_INSIDE_A_WORD = 4;
const SHORTEST_INSIDE_A_WORD = 8;
const NONE: ReadonlySet<string> = new Set();

/** Whether a text is so short that it counts only as a word of its own: "prod" is not in "product". */
export function isWordOnly({ text, kind }: SecretText): boolean {
  const isDistinct = kind === "whole" && !NUMBER.test(text);
  return text.length < (isDistinct ? SHORTEST_WHOLE_INSIDE_A_WORD : SHORTEST_INSIDE_A_WORD);
}

export function isWord(text: string, start: number, end: number): boolean {
  const joins = (at: number): boolean =>
    WORD_CHARACTER.test(text.charAt(at - 1)) && WORD_CHARACTER.test(text.charAt(at));
  return !joins(start) && !joins(end);
}

/** Cuts a text into patterns that together cover it. The last one overlaps, so that none is short. */
export function piecesOf(text: string): string[] {
  return Array.from({ length: Math.ceil(text.length / MAX_PATTERN_LENGTH) }, (_, index) =>
    text
      .slice(Math.max(0, Math.min(index * MAX_PATTERN_LENGTH, text.length - MAX_PATTERN_LENGTH)))
      .slice(0, MAX_PATTERN_LENGTH),
  );
}

/** Finds the secrets that a text holds completely. A public key shares lines with its private key, and is no match. */
export class SecretMatcher {
  readonly #search = new TextSearch<Candidate[]>();
  /** The longest run of letters and digits of each spelling. No escaping changes those, so a text with none is clean. */
  readonly #runs = new TextSearch<true>();
  #hasSpellingWithoutRun = false;
  readonly #added = new Set<string>();

  get size(): number {
    return this.#added.size;
  }

  add(secret: SecretText): void {
    if (this.#added.has(secret.text)) return;
    this.#added.add(secret.text);
    const text = secret.text.trim();
    const wordOnly = isWordOnly({ ...secret, text });
    for (const spelling of spellingsOf(text)) {
      const isOnePattern = spelling.length <= MAX_PATTERN_LENGTH && !spelling.includes("\n");
      const complete = isOnePattern ? undefined : withoutSpace(spelling);
      this.#candidatesFor(spelling).push({ secret: secret.text, wordOnly, complete });
      const run = (spelling.match(ASCII_RUN) ?? []).reduce(
        (longest, one) => (one.length > longest.length ? one : longest),
        "",
      );
      if (run === "") this.#hasSpellingWithoutRun = true;
      else this.#runs.ensure(run, () => true);
    }
  }

  find(original: string): ReadonlySet<string> {
    let isSuspect = this.#hasSpellingWithoutRun;
    this.#runs.search(original, () => (isSuspect = true));
    if (!isSuspect) return NONE;
    const secrets = new Set<string>();
    for (const { text } of readingsOf(original)) {
      let compared: Set<Candidate> | undefined;
      let dense: string | undefined;
      this.#search.search(text, (candidates, start, end) => {
        for (const candidate of candidates) {
          const { secret, wordOnly, complete } = candidate;
          if (complete === undefined) {
            if (!wordOnly || isWord(text, start, end)) secrets.add(secret);
          } else if (!(compared ??= new Set()).has(candidate)) {
            compared.add(candidate);
            // Lines may have been indented, as in a YAML block.
            if ((dense ??= withoutSpace(text)).includes(complete)) secrets.add(secret);
          }
        }
      });
    }
    return secrets;
  }

  /** Picks the pattern that stands for a spelling: a long piece of a line, and if possible one that no other has. */
  #candidatesFor(spelling: string): Candidate[] {
    const pieces = spelling.split("\n").flatMap((line) => piecesOf(line.trim()));
    let candidates: Candidate[] = [];
    for (const piece of pieces.sort((a, b) => b.length - a.length)) {
      candidates = this.#search.ensure(piece, () => []);
      if (candidates.length === 0) break;
    }
    return candidates;
  }
}

function withoutSpace(text: string): string {
  return text.replace(/\s+/g, "");
}
