import { LineCounter } from "yaml";
import type { Position, Range } from "../values/diagnostics.js";

/** A document's text, as a host gives it. */
export interface Source {
  readonly name: string;
  /** How messages name its file, if it is one. */
  readonly file?: string | undefined;
  readonly text: string;
  /** The top-level key that holds the document, if the text is that of a stack file. */
  readonly rootKey?: string | undefined;
  /** Top-level keys that the host reads for itself, in lower case. */
  readonly hostKeys?: readonly string[] | undefined;
}

/** Turns offsets into ranges. The YAML parser fills `lines`. */
export class Locator {
  readonly lines = new LineCounter();
  /** The bytes before each offset, unless the text is ASCII. */
  readonly #bytes: Uint32Array | undefined;

  constructor(readonly source: Source) {
    const { text } = source;
    if (Buffer.byteLength(text) === text.length) return;
    const bytes = new Uint32Array(text.length + 1);
    for (let at = 0, total = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const isHalfOfPair = code >= 0xd800 && code < 0xe000;
      bytes[at + 1] = total += code < 0x80 ? 1 : code < 0x800 || isHalfOfPair ? 2 : 3;
    }
    this.#bytes = bytes;
  }

  range(from: number, to: number): Range {
    const { name: environment, file } = this.source;
    return { environment, file, begin: this.#position(from), end: this.#position(to) };
  }

  #position(offset: number): Position {
    const { line, col } = this.lines.linePos(offset);
    return { line: line || 1, column: col || 1, byte: this.#bytes?.[offset] ?? offset };
  }
}
