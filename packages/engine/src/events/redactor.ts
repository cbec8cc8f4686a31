import {
  hasSecretId,
  isJsonObject,
  isList,
  isStoredSecret,
  type Json,
  type JsonObject,
  mapValues,
  MASKED_SECRET,
  maskSecrets,
  type PropertyMap,
  type PropertyValue,
  type ResourceState,
  Secret,
  SIGNATURE_KEY,
  toStoredProperties,
  transformValue,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import { SecretMatcher } from "../secrets/matcher.js";
import { MessageFilter } from "../secrets/message-filter.js";
import { isTrivial, isWhole, plainTextsIn, type SecretText, secretTextsIn, secretTextsOf } from "../secrets/texts.js";

export interface ConfigSource {
  readonly config: Readonly<Record<string, string>>;
  readonly secretConfigKeys: readonly string[];
  /** The plaintext of each secret in the config. Without any, all of each secret key's value counts as secret. */
  readonly configSecrets: readonly string[];
}

const SHORTEST_IN_A_VALUE = 3;
/** A secret of this length, unless it is one lower-case word, does not turn up in another value by chance. */
const SHORTEST_DISTINCTIVE = 12;

/**
 * Keeps the secrets of a run out of its events and logs. Messages are searched for all of them. Values are masked by
 * their marks, and searched only for the secrets that a program can hold without a mark.
 */
export class Redactor {
  readonly #messages = new MessageFilter();
  /** The config's secrets, secret IDs, and distinctive secrets, which a program may have unwrapped in an `apply`. */
  readonly #unmarked = new SecretMatcher();
  readonly #secretIds = new Set<string>();
  /** What the config and the resources have in plain. `#unread` joins it only when a secret has to be judged. */
  readonly #public = new Set<string>();
  #unread: PropertyValue[] = [];
  readonly #shown = new WeakMap<PropertyMap, { secretCount: number; values: JsonObject }>();

  addPublic(value: PropertyValue): void {
    this.#unread.push(value);
  }

  addConfig({ config, secretConfigKeys, configSecrets }: ConfigSource): void {
    const secretKeys = new Set(secretConfigKeys);
    const secrets = new Set(
      configSecrets.length > 0 ? configSecrets : secretConfigKeys.map((key) => config[key] ?? ""),
    );
    const mark = (part: PropertyValue): PropertyValue =>
      typeof part === "string" && secrets.has(part) ? new Secret(part) : part;
    for (const [key, text] of Object.entries(config)) {
      if (!secretKeys.has(key) || !secrets.has(text))
        this.addPublic(transformValue(parseStructure(text) ?? text, mark));
    }
    for (const text of secrets) {
      this.addText(text);
      // A program may parse a secret that is JSON, and print a part of it.
      this.addSecretsIn(new Secret(parseStructure(text) ?? null));
    }
  }

  /** Adds a secret that the program has as a plain string, and so may put into any value. */
  addText(text: string): void {
    if (isTrivial(text)) return;
    this.#messages.add({ text, kind: "whole" }, "", false);
    if (text.trim().length >= SHORTEST_IN_A_VALUE) this.#unmarked.add({ text, kind: "whole" });
  }

  /** `subject` is the URN of the resource, or the token of the function, that the value belongs to. */
  addSecretsIn(value: PropertyValue, subject?: string): void {
    for (const secret of secretTextsIn(value)) this.#add(secret, subject);
  }

  /** Returns whether the resource has a secret ID that was not known yet. */
  addResource(state: ResourceState): boolean {
    const { urn, id, importID, inputs = {}, outputs } = state;
    const { given, returned } = secretTextsOf(state);
    for (const secret of [...given, ...returned]) this.#add(secret, urn);
    this.#unread.push(inputs, outputs ?? null);
    if (!id || !hasSecretId(state)) return false;
    for (const text of [id, importID ?? ""]) this.addText(text);
    // The ID of a read is known before its object is, and the warning belongs to the object.
    if (!(outputs ?? state.created) || this.#secretIds.has(id)) return false;
    this.#secretIds.add(id);
    return true;
  }

  /** Whether a text that has no mark holds a secret all the same. */
  holdsSecret(text: string): boolean {
    return this.#unmarked.size > 0 && this.#unmarked.find(text).size > 0;
  }

  redact(message: string, subject?: string): string {
    return this.#messages.mask(message, subject);
  }

  redactValue(text: string): string {
    if (!this.holdsSecret(text)) return text;
    const masked = this.redact(text);
    return masked === text ? MASKED_SECRET : masked;
  }

  /** The stored form of properties, with their secrets masked. */
  redactProperties(properties: PropertyMap): JsonObject {
    // Several events show the same properties.
    const secretCount = this.#unmarked.size;
    const shown = this.#shown.get(properties);
    if (shown?.secretCount === secretCount) return shown.values;
    const masked = maskSecrets(toStoredProperties(properties));
    if (secretCount === 0) return masked;
    const values = mapValues(masked, (value) => this.#redactJson(value));
    this.#shown.set(properties, { secretCount, values });
    return values;
  }

  #redactJson(value: Json, key?: string): Json {
    if (typeof value === "string")
      return key === SIGNATURE_KEY || value === UNKNOWN_SENTINELS.string ? value : this.redactValue(value);
    if (isList(value)) return value.map((item) => this.#redactJson(item));
    if (!isJsonObject(value) || isStoredSecret(value)) return value;
    return mapValues<Json, Json>(value, (item, name) => this.#redactJson(item, name));
  }

  #add(secret: SecretText, subject: string | undefined): void {
    const { text } = secret;
    this.#messages.add(secret, subject, !isWhole(secret) && this.#isPublic(text));
    const isDistinctive = isWhole(secret) && text.length >= SHORTEST_DISTINCTIVE && !/^[a-z]+$/.test(text);
    // A text that was in plain first is only marked because it was computed along with a secret.
    if (isDistinctive && !this.#isPublic(text)) this.#unmarked.add(secret);
  }

  #isPublic(text: string): boolean {
    for (const value of this.#unread) plainTextsIn(value, this.#public);
    this.#unread = [];
    return this.#public.has(text);
  }
}

/** Structured config arrives as JSON. */
function parseStructure(text: string): PropertyValue | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    return JSON.parse(text) as PropertyValue;
  } catch {
    return undefined;
  }
}
