import {
  isJsonObject,
  isList,
  isStoredSecret,
  type Json,
  type JsonObject,
  mapValues,
  MASKED_SECRET,
  type PropertyValue,
  Secret,
  SIGNATURE_KEY,
  someValue,
  UNKNOWN_SENTINELS,
} from "@purlin/model";
import { spellingsOf } from "./spellings.js";

/** Hiding a shorter text would garble messages, and would give it away by where it is hidden. */
const SHORTEST_SECRET = 4;
/** Up to this many, it is quicker to search for each than to look at each character. */
const FEW_SECRETS = 64;

function isWorthHiding(text: string): boolean {
  return text.trim().length >= SHORTEST_SECRET && text !== "true" && text !== "false";
}

/** Keeps known secrets out of what programs and plugins print. */
export class Redactor {
  /** By their first characters, so that the cost of a message does not grow with the number of secrets. */
  readonly #secrets = new Map<string, Set<string>>();

  readonly #added = new Set<string>();

  addText(secret: string): void {
    if (this.#added.has(secret) || !isWorthHiding(secret)) return;
    this.#added.add(secret);
    // Output arrives line by line.
    for (const text of [...spellingsOf(secret), ...secret.split(/\r?\n/)].filter(isWorthHiding)) {
      const start = text.slice(0, SHORTEST_SECRET);
      this.#secrets.set(start, (this.#secrets.get(start) ?? new Set<string>()).add(text));
    }
  }

  /** Structured config arrives as JSON, and a program may print any part of it. */
  addConfig(text: string): void {
    this.addText(text);
    try {
      this.addAllTexts(JSON.parse(text) as PropertyValue);
    } catch {
      // A plain string.
    }
  }

  addSecretsIn(value: PropertyValue): void {
    someValue(value, (part) => {
      if (part instanceof Secret) this.addAllTexts(part.value);
      return false;
    });
  }

  addAllTexts(value: PropertyValue): void {
    someValue(value, (part) => {
      if (typeof part === "string") this.addText(part);
      return false;
    });
  }

  /** A provider may copy a secret into a value that it does not mark. */
  redactValues(values: JsonObject): JsonObject {
    const visit = (value: Json, key?: string): Json => {
      if (typeof value === "string")
        return key === SIGNATURE_KEY || value === UNKNOWN_SENTINELS.string ? value : this.redact(value);
      if (isList(value)) return value.map((item) => visit(item));
      return isJsonObject(value) && !isStoredSecret(value) ? mapValues(value, visit) : value;
    };
    return this.#secrets.size === 0 ? values : mapValues(values, visit);
  }

  redact(message: string): string {
    if (this.#secrets.size <= FEW_SECRETS && ![...this.#secrets.keys()].some((start) => message.includes(start)))
      return message;
    let result = "";
    let hiddenUntil = 0;
    for (let at = 0; at < message.length; at++) {
      for (const secret of this.#secrets.get(message.slice(at, at + SHORTEST_SECRET)) ?? []) {
        if (!message.startsWith(secret, at)) continue;
        if (at >= hiddenUntil) result += MASKED_SECRET;
        hiddenUntil = Math.max(hiddenUntil, at + secret.length);
      }
      if (at >= hiddenUntil) result += message[at];
    }
    return result;
  }
}
