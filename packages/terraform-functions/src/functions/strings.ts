import { STRING } from "../types.js";
import { compareText, fail, listOf } from "../values.js";
import { define, type Definition, withoutNulls } from "./define.js";

type Texts = (string | null)[];

/** Splits text into grapheme clusters, which is what Terraform counts as characters. */
export function graphemesOf(text: string): string[] {
  if (/^[ -~\n\t]*$/.test(text)) return [...text];
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

/** Changes case one code point at a time, as Go does: none expands to two, and none depends on its neighbours. */
function recased(text: string, how: "toUpperCase" | "toLowerCase"): string {
  const change = (character: string): string => {
    const [first = character, second] = character[how]();
    return second === undefined || how === "toLowerCase" ? first : character;
  };
  return [...text].map(change).join("");
}

function trimmed(text: string, isCut: (character: string) => boolean): string {
  const characters = [...text];
  const start = characters.findIndex((character) => !isCut(character));
  return start < 0 ? "" : characters.slice(start, characters.findLastIndex((it) => !isCut(it)) + 1).join("");
}

export const STRINGS: readonly Definition[] = [
  define("chomp(text: string): string", (text: string) => text.replace(/(?<![\r\n])[\r\n]+$/, "")),
  define("compact(list: list(string)): list(string)", (list: Texts) => listOf(list.filter(Boolean), STRING)),
  define("endswith(text: string, suffix: string): bool", (text: string, suffix: string) => text.endsWith(suffix)),
  define("indent(spaces: int, text: string): string", (spaces: number, text: string) =>
    spaces < 0 ? fail("the number is negative") : text.replaceAll("\n", `\n${" ".repeat(spaces)}`),
  ),
  define("join(separator: string, ...lists: list(string)): string", (separator: string, ...lists: Texts[]) =>
    lists.length > 0 ? withoutNulls(lists.flat()).join(separator) : fail("a list is needed"),
  ),
  define("lower(text: string): string", (text: string) => recased(text, "toLowerCase")),
  define("sort(list: list(string)): list(string)", (list: Texts) =>
    listOf(withoutNulls(list).sort(compareText), STRING),
  ),
  define("split(separator: string, text: string): list(string)", (separator: string, text: string) =>
    listOf(separator === "" ? [...text] : text.split(separator), STRING),
  ),
  define("startswith(text: string, prefix: string): bool", (text: string, prefix: string) => text.startsWith(prefix)),
  define("strcontains(text: string, part: string): bool", (text: string, part: string) => text.includes(part)),
  define("strrev(text: string): string", (text: string) => graphemesOf(text).reverse().join("")),
  define("substr(text: string, offset: int, length: int): string", (text: string, offset: number, length: number) => {
    const rest = graphemesOf(text).slice(offset);
    return (length < 0 || (length === 0 && offset < 0) ? rest : rest.slice(0, length)).join("");
  }),
  // A word begins after white space, or after any ASCII punctuation except the underscore.
  define("title(text: string): string", (text: string) =>
    text.replace(/(?<=^|\p{White_Space}|[^\w\P{ASCII}])./gsu, (first) => recased(first, "toUpperCase")),
  ),
  define("trim(text: string, characters: string): string", (text: string, characters: string) =>
    trimmed(text, (character) => characters.includes(character)),
  ),
  define("trimprefix(text: string, prefix: string): string", (text: string, prefix: string) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  define("trimspace(text: string): string", (text: string) => trimmed(text, (it) => /\p{White_Space}/u.test(it))),
  define("trimsuffix(text: string, suffix: string): string", (text: string, suffix: string) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  define("upper(text: string): string", (text: string) => recased(text, "toUpperCase")),
];
