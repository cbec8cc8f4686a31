import { MASKED_SECRET, TextSearch } from "@purlin/model";
import { isWord, isWordOnly, piecesOf } from "./matcher.js";
import { printedSpellingsOf } from "./spellings.js";
import type { SecretText } from "./texts.js";
import { readingsOf } from "./unescape.js";

/** Where a pattern is masked. */
interface Rule {
  anywhere: boolean;
  asWord: boolean;
  /** Where a colon or an equals sign follows. */
  asKey: boolean;
  /** As a word, in the messages about these resources or functions. */
  subjects: Set<string> | undefined;
}

type Reach = "anywhere" | "asWord" | "asKey";

/** The subject of a message that may be about any resource. */
export const ANY_SUBJECT = "*";

const SHORTEST_EVERYWHERE = { whole: 3, member: 4, key: 4 };
const PLAIN_WORD = /^[A-Za-z_]+$/;
const AFTER_A_KEY = /\\*["']? ?[:=]/y;
const PEM_BOUNDARY = /^-----(?:BEGIN|END) [A-Z\d ]+-----$/;

/** Masks secrets in free text. It matches pieces too, since output comes line by line and long values are cut short. */
export class MessageFilter {
  readonly #search = new TextSearch<Rule>();
  readonly #added = { anywhere: new Set<string>(), asWord: new Set<string>(), asKey: new Set<string>() };
  /** Indexing waits for the first message, which many runs never have. */
  #waiting: { text: string; reach?: Reach; subject?: string }[] = [];

  /**
   * A text that is very short, or that `isPublic` elsewhere, is masked only in messages about its `subject`. In others
   * it would match by chance, garble them, and give itself away.
   */
  add(secret: SecretText, subject: string | undefined, isPublic: boolean): void {
    const text = secret.text.trim();
    const reach = isPublic ? undefined : reachOf({ ...secret, text });
    if (subject !== undefined && (reach === undefined || reach === "asKey")) this.#waiting.push({ text, subject });
    if (reach === undefined || this.#added[reach].has(text)) return;
    this.#added[reach].add(text);
    this.#waiting.push({ text, reach });
    if (!text.includes("\n")) return;
    for (const line of text.split("\n").map((part) => part.trim())) if (!PEM_BOUNDARY.test(line)) this.#addLine(line);
  }

  mask(message: string, subject?: string): string {
    this.#index();
    const spans: [start: number, end: number][] = [];
    for (const { text, origin } of readingsOf(message)) {
      let last: [number, number] | undefined;
      this.#search.search(text, (rule, start, end) => {
        if (!applies(rule, subject, text, start, end)) return;
        if (last && origin(start) <= last[1]) last[1] = Math.max(last[1], origin(end));
        else spans.push((last = [origin(start), origin(end)]));
      });
    }
    let result = "";
    let maskedUntil = -1;
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
      if (start > maskedUntil) result += message.slice(Math.max(maskedUntil, 0), start) + MASKED_SECRET;
      maskedUntil = Math.max(maskedUntil, end);
    }
    return result + message.slice(Math.max(maskedUntil, 0));
  }

  #addLine(text: string): void {
    const reach = reachOf({ text, kind: "member" });
    if (reach) for (const piece of piecesOf(text)) this.#rule(piece)[reach] = true;
  }

  #index(): void {
    for (const { text, reach, subject } of this.#waiting) {
      const spellings = reach === "asKey" ? [text] : printedSpellingsOf(text);
      for (const rule of spellings.flatMap(piecesOf).map((piece) => this.#rule(piece))) {
        if (reach) rule[reach] = true;
        if (subject !== undefined) (rule.subjects ??= new Set()).add(subject);
      }
      // An encoding of a short text is distinct enough to count inside a longer encoding.
      if (reach !== "asWord") continue;
      for (const spelling of spellings)
        if (spelling.length > text.length && !spelling.includes(text))
          for (const piece of piecesOf(spelling)) this.#rule(piece).anywhere = true;
    }
    this.#waiting = [];
  }

  #rule(pattern: string): Rule {
    return this.#search.ensure(pattern, () => ({ anywhere: false, asWord: false, asKey: false, subjects: undefined }));
  }
}

function reachOf(secret: SecretText): Reach | undefined {
  const { text, kind } = secret;
  const isNumber = /^-?\d+$/.test(text);
  if (text.length < SHORTEST_EVERYWHERE[isNumber ? "member" : kind]) return undefined;
  if (kind === "key" && PLAIN_WORD.test(text)) return "asKey";
  return isWordOnly(secret) ? "asWord" : "anywhere";
}

function applies(rule: Rule, subject: string | undefined, text: string, start: number, end: number): boolean {
  if (rule.anywhere) return true;
  if (!isWord(text, start, end)) return false;
  if (
    rule.asWord ||
    (subject !== undefined && rule.subjects && (subject === ANY_SUBJECT || rule.subjects.has(subject)))
  )
    return true;
  AFTER_A_KEY.lastIndex = end;
  return rule.asKey && AFTER_A_KEY.test(text);
}
