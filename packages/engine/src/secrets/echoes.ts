import {
  Archive,
  asSecret,
  getOwn,
  isList,
  isPropertyMap,
  mapValues,
  type PropertyMap,
  type PropertyValue,
  ResourceReference,
} from "@purlin/model";
import { SecretMatcher } from "./matcher.js";
import { isBookkeeping, isWhole, plainTextsIn, type SecretText, textOf } from "./texts.js";

/** What the plain inputs of a resource account for. */
interface Explanations {
  readonly plain: ReadonlySet<string>;
  /** The members of secrets that the plain inputs contain too. */
  readonly members: ReadonlySet<string>;
  /** The plain inputs that happen to contain a whole secret, longest first. */
  readonly containers: readonly string[];
}

const SHORTEST_MEMBER = 3;
/** So small a number occurs in IDs and versions by chance, and counts only as a complete value. */
const SMALL_NUMBER = /^-?\d{1,2}$/;
/** Bounds the work for each text. With more, a text is taken for secret although it may not be. */
const MOST_CONTAINERS = 16;

/**
 * Finds the secrets that a provider was given in what it returns: under another name, or inside a longer text such as
 * a connection string. It knows only the secrets of one resource, so those of another cannot match by chance.
 */
export class Echoes {
  readonly #inputs: PropertyMap;
  readonly #name: string;
  readonly #matcher = new SecretMatcher();
  readonly #wholes = new Set<string>();
  /** The values that each key of a secret map has. */
  readonly #entries = new Map<string, Set<string>>();
  #explanations: Explanations | undefined;

  /** `inputs` and `name` are those of the resource. What they have in plain may come back in plain. */
  constructor(secrets: readonly SecretText[], inputs: PropertyMap, name: string) {
    this.#inputs = inputs;
    this.#name = name;
    for (const secret of [...secrets.filter(isWhole), ...secrets.filter((other) => !isWhole(other))]) {
      const { text, kind, value } = secret;
      if (kind === "whole") this.#wholes.add(text);
      if (kind === "key") {
        if (value !== undefined) this.#entries.set(text, (this.#entries.get(text) ?? new Set<string>()).add(value));
      } else if (kind === "whole" ? !SMALL_NUMBER.test(text) : text.length >= SHORTEST_MEMBER) {
        this.#matcher.add(secret);
      }
    }
  }

  /** Marks each value that repeats a secret. */
  mark(values: PropertyMap): PropertyMap {
    return mapValues(values, (value, key) =>
      // A provider expects its own record to be a map still.
      isBookkeeping(key) && isPropertyMap(value) ? this.mark(value) : this.#mark(value, getOwn(this.#inputs, key)),
    );
  }

  occurIn(text: string): boolean {
    if (this.#wholes.has(text)) return true;
    if (this.#matcher.find(text).size === 0) return false;
    const { plain, members, containers } = (this.#explanations ??= this.#explain());
    if (plain.has(text)) return false;
    const rest = containers.reduce((left, container) => left.replaceAll(container, "\0"), text);
    return [...this.#matcher.find(rest)].some((secret) => !members.has(secret));
  }

  /** `input` is the input at the same path. */
  #mark(value: PropertyValue, input: PropertyValue | undefined): PropertyValue {
    if (value === input) return value;
    if (isList(value)) return value.map((item, index) => this.#mark(item, isList(input) ? input[index] : undefined));
    if (!isPropertyMap(value)) return this.#isEcho(value) ? asSecret(value) : value;
    const inputs = isPropertyMap(input) ? input : undefined;
    const showsKey = Object.entries(value).some(
      ([key, item]) => getOwn(inputs, key) === undefined && this.#isSecretKey(key, item),
    );
    return showsKey ? asSecret(value) : mapValues(value, (item, key) => this.#mark(item, getOwn(inputs, key)));
  }

  #isEcho(value: PropertyValue): boolean {
    if (value instanceof Archive) {
      const { assets = {}, uri, path } = value.source;
      return [...Object.values(assets), uri ?? path ?? null].some((member) => this.#isEcho(member));
    }
    const text = value instanceof ResourceReference ? value.id : textOf(value);
    return text !== undefined && this.occurIn(text);
  }

  /** Whether a map has an entry of a secret map, or is keyed by a secret. */
  #isSecretKey(key: string, item: PropertyValue): boolean {
    const text = textOf(item);
    if (text !== undefined && this.#entries.get(key)?.has(text)) return true;
    // A short secret may be an ordinary field name too, as the password "password" is.
    return !/^[A-Za-z]{1,12}$/.test(key) && this.occurIn(key);
  }

  #explain(): Explanations {
    const plain = plainTextsIn([this.#inputs, this.#name]);
    const members = new Set<string>();
    const containers = new Set<string>();
    for (const text of plain) {
      for (const secret of this.#matcher.find(text)) {
        if (!this.#wholes.has(secret)) members.add(secret);
        else if (!this.#wholes.has(text) && text !== secret.trim()) containers.add(text);
      }
    }
    return {
      plain,
      members,
      containers: [...containers].sort((a, b) => b.length - a.length).slice(0, MOST_CONTAINERS),
    };
  }
}
