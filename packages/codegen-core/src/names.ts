import type { EnumType, EnumValue } from "@purlin/schema";

/** A scope that hands out unique names. */
export class Names {
  readonly #taken: Set<string>;
  readonly #fold: (name: string) => string;

  /** Set `ignoresCase` for file names, because some file systems are case-insensitive. */
  constructor(reserved: Iterable<string> = [], { ignoresCase = false } = {}) {
    this.#fold = ignoresCase ? (name) => name.toLowerCase() : (name) => name;
    this.#taken = new Set([...reserved].map(this.#fold));
  }

  has(name: string): boolean {
    return this.#taken.has(this.#fold(name));
  }

  /**
   * Reserves and returns the first of `choices` that is free, along with all its `derivedNames` (such as `XArgs` for
   * `X`). If none is free, it appends `_`, `_2`, `_3` and so on to the last choice.
   */
  claim(
    choices: string | readonly string[],
    derivedNames: (name: string) => readonly string[] = (name) => [name],
  ): string {
    const listed = [choices].flat();
    for (let attempt = 0; ; attempt++) {
      const beyond = attempt - listed.length + 1;
      const name = listed[attempt] ?? `${listed.at(-1)}_${beyond > 1 ? beyond : ""}`;
      const names = derivedNames(name);
      if (names.some((each) => this.has(each))) continue;
      for (const each of names) this.#taken.add(this.#fold(each));
      return name;
    }
  }
}

/** Turns text into an identifier. Only ASCII is kept, because the languages allow different Unicode characters. */
export function identifier(text: string): string {
  return text.replace(/[^\w]/g, "_").replace(/^(?=\d|$)/, "_");
}

/** Converts to PascalCase. The result always begins with a capital, so Go exports it and it is never a keyword. */
export function title(text: string): string {
  const joined = text
    .replace(/-+([a-zA-Z\d])/g, (_, letter: string) => letter.toUpperCase())
    .replace(/[^\w]/g, "_")
    .replace(/^_+/, "");
  return /^[a-z]/i.test(joined) ? joined.charAt(0).toUpperCase() + joined.slice(1) : `X${joined}`;
}

export function camel(text: string): string {
  return title(text).replace(/^[A-Z]+/, (capitals) => capitals.toLowerCase());
}

/**
 * Converts to snake_case. An acronym is one word, with its digits and its plural: `podIPs` becomes `pod_ips`, and
 * `SHA256Hash` becomes `sha256_hash`.
 */
export function snake(text: string): string {
  const spaced = text
    .replace(/([a-z]\d*)(?=[A-Z])/g, "$1_")
    .replace(/([A-Z]\d*)(?=[A-Z](?!s(?![a-z]))[a-z])/g, "$1_")
    .replace(/([A-Z]\d+)(?=[a-rt-z])/g, "$1_");
  return identifier(spaced).toLowerCase();
}

const SPECIAL_MEMBER_NAMES: ReadonlyMap<string, string> = new Map([
  ["*", "Asterisk"],
  ["0", "Zero"],
  ["1", "One"],
]);

/** Names an enum member: each word is capitalized, and each run of other characters becomes one `_`. */
export function enumMemberName({ name, value }: EnumValue, owner: EnumType): string {
  const text = name ?? String(value);
  const words = (SPECIAL_MEMBER_NAMES.get(text) ?? text).replace(
    /(^|[^\w])([a-z])/g,
    (_, gap: string, letter: string) => gap + letter.toUpperCase(),
  );
  const joined = words.replace(/[^a-zA-Z\d]+/g, "_");
  return /^[a-z]/i.test(joined) ? joined : `${title(owner.name)}_${joined.replace(/^_/, "")}`;
}
