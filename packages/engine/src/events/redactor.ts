import { MASKED_SECRET, type PropertyValue, Secret, someValue } from "@purlin/model";

/** Hiding a shorter text would garble messages, and would give it away by where it is hidden. */
const SHORTEST_SECRET = 4;

/** Keeps known secrets out of what programs and plugins print. */
export class Redactor {
  /** By their first characters, so that the cost of a message does not grow with the number of secrets. */
  readonly #secrets = new Map<string, Set<string>>();

  addText(secret: string): void {
    // Output arrives line by line, and often as JSON.
    for (const text of [secret, JSON.stringify(secret).slice(1, -1), ...secret.split(/\r?\n/)]) {
      if (text.trim().length < SHORTEST_SECRET || text === "true" || text === "false") continue;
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

  redact(message: string): string {
    if (this.#secrets.size === 0) return message;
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
