// Hides secrets in text that may arrive in pieces.
import { unescape } from "node:querystring";
import { MASKED_SECRET } from "@purlin/model";

/** A shorter text would match by chance, and so give itself away. */
const SHORTEST_MASKED = 3;
/** A line is held back until it ends, unless it grows past this. */
const LONGEST_LINE = 1024 ** 2;

type Span = [start: number, end: number];

export interface MaskedStream {
  write(text: string): void;
  end(): void;
}

/** The password of each URL in a text, as it is written there and as a client would send it. */
export function urlPasswordsIn(text: string): string[] {
  const written = [...text.matchAll(/:\/\/[^/:@]*:([^/]+)@|[?&]\w*password=([^&#\s]+)/gi)];
  return [
    ...new Set(
      written.flatMap(([, inAddress, inQuery = ""]) => [inAddress ?? inQuery, unescape(inAddress ?? inQuery)]),
    ),
  ];
}

/** Masks each line of a secret by itself, and also the secret as JSON would quote it. */
export class Masker {
  readonly #patterns = new Set<string>();
  readonly #encoding: BufferEncoding;
  #longest = 0;

  /** With `latin1`, each character of the texts to mask stands for one byte, so what is not UTF-8 passes unchanged. */
  constructor(secrets: readonly string[], encoding: "utf8" | "latin1" = "utf8") {
    this.#encoding = encoding;
    this.add(secrets);
  }

  /** From now on these are masked too, also in the streams that are open. */
  add(secrets: readonly string[]): void {
    for (const line of secrets.flatMap((secret) => [...secret.split("\n"), JSON.stringify(secret).slice(1, -1)])) {
      const bytes = Buffer.from(line.trim());
      if (bytes.length < SHORTEST_MASKED) continue;
      const pattern = bytes.toString(this.#encoding);
      this.#patterns.add(pattern);
      this.#longest = Math.max(this.#longest, pattern.length);
    }
  }

  mask(text: string): string {
    let [masked, position] = ["", 0];
    for (const [start, end] of this.#spansIn(text)) {
      masked += text.slice(position, start) + MASKED_SECRET;
      position = end;
    }
    return masked + text.slice(position);
  }

  /** Passes text on once no secret can begin in it and end in what follows. */
  stream(onText: (text: string) => void): MaskedStream {
    let held = "";
    const release = (length: number): void => {
      if (length <= 0) return;
      onText(this.mask(held.slice(0, length)));
      held = held.slice(length);
    };
    return {
      write: (text) => {
        const lineEnd = text.lastIndexOf("\n");
        held += text;
        if (lineEnd >= 0) release(held.length - text.length + lineEnd + 1);
        if (held.length < LONGEST_LINE) return;
        const cut = held.length - this.#longest;
        release(this.#spansIn(held).find(([start, end]) => start < cut && cut < end)?.[0] ?? cut);
      },
      end: () => release(held.length),
    };
  }

  /** Secrets that overlap make one span, so that no part of either is left. */
  #spansIn(text: string): Span[] {
    const found: Span[] = [];
    for (const pattern of this.#patterns) {
      for (let at = text.indexOf(pattern); at >= 0; at = text.indexOf(pattern, at + 1))
        found.push([at, at + pattern.length]);
    }
    const merged: Span[] = [];
    for (const span of found.sort(([a], [b]) => a - b)) {
      const last = merged.at(-1);
      if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
      else merged.push(span);
    }
    return merged;
  }
}
