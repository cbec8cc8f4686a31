import type { EnumType, EnumValue } from "@purlin/schema";

/** One scope. Each name that is claimed in it is another. */
export class Names {
  readonly #taken: Set<string>;
  readonly #fold: (name: string) => string;

  /** `ignoresCase` is for files, which some systems tell apart only by more than that. */
  constructor(reserved: Iterable<string> = [], { ignoresCase = false } = {}) {
    this.#fold = ignoresCase ? (name) => name.toLowerCase() : (name) => name;
    this.#taken = new Set([...reserved].map(this.#fold));
  }

  has(name: string): boolean {
    return this.#taken.has(this.#fold(name));
  }

  /** Takes the first of the choices whose whole `family` is free, and after those the last with `_`, `_2`, `_3`… */
  claim(choices: string | readonly string[], family: (name: string) => readonly string[] = (name) => [name]): string {
    const listed = [choices].flat();
    for (let attempt = 0; ; attempt++) {
      const beyond = attempt - listed.length + 1;
      const name = listed[attempt] ?? `${listed.at(-1)}_${beyond > 1 ? beyond : ""}`;
      const names = family(name);
      if (names.some((each) => this.has(each))) continue;
      for (const each of names) this.#taken.add(this.#fold(each));
      return name;
    }
  }
}

/** ASCII only, since the languages disagree on what else a name may have. */
export function identifier(text: string): string {
  return text.replace(/[^\w]/g, "_").replace(/^(?=\d|$)/, "_");
}

/** Begins with a capital, so that Go exports it and no keyword is like it. */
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

/** An acronym is one word, with its digits and its plural: `podIPs` is `pod_ips`, and `SHA256Hash` is `sha256_hash`. */
export function snake(text: string): string {
  const spaced = text
    .replace(/([a-z]\d*)(?=[A-Z])/g, "$1_")
    .replace(/([A-Z]\d*)(?=[A-Z](?!s(?![a-z]))[a-z])/g, "$1_")
    .replace(/([A-Z]\d+)(?=[a-rt-z])/g, "$1_");
  return identifier(spaced).toLowerCase();
}

const SPELLED: ReadonlyMap<string, string> = new Map([
  ["*", "Asterisk"],
  ["0", "Zero"],
  ["1", "One"],
]);

/** Words begin with capitals, and what is between them becomes one `_`. */
export function enumMemberName({ name, value }: EnumValue, owner: EnumType): string {
  const text = name ?? String(value);
  const words = (SPELLED.get(text) ?? text).replace(
    /(^|[^\w])([a-z])/g,
    (_, gap: string, letter: string) => gap + letter.toUpperCase(),
  );
  const joined = words.replace(/[^a-zA-Z\d]+/g, "_");
  return /^[a-z]/i.test(joined) ? joined : `${title(owner.name)}_${joined.replace(/^_/, "")}`;
}
