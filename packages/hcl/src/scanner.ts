import type { Comment } from "./ast.js";
import type { Diagnostic } from "./diagnostics.js";
import { IDENTIFIER, MAX_DEPTH } from "./grammar.js";
import type { Range, SourceFile } from "./source.js";

/** Unwinds to the item that is being parsed. */
export class SyntaxFault extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

/** A cursor in the text. There is no list of tokens, since what a character means depends on where it stands. */
export class Scanner {
  readonly text: string;
  offset = 0;
  /** Where the last token ended. */
  end = 0;
  readonly #comments: Comment[] = [];
  readonly #commentStarts: number[] = [];
  #skipsNewlines = false;
  #depth = 0;

  constructor(readonly file: SourceFile) {
    this.text = file.text;
  }

  /** Moves past space and comments. Gives the next character, or "" at the end. */
  peek(skipsNewlines = this.#skipsNewlines): string {
    for (;;) {
      const next = this.text.charAt(this.offset);
      if (next === " " || next === "\t" || (next === "\n" && skipsNewlines)) this.offset++;
      else if (skipsNewlines && this.text.startsWith("\r\n", this.offset)) this.offset += 2;
      else if (next === "#") this.#comment("#", "\n");
      else if (next === "/" && this.text[this.offset + 1] === "/") this.#comment("//", "\n");
      else if (next === "/" && this.text[this.offset + 1] === "*") this.#comment("/*", "*/");
      else return next;
    }
  }

  /** The offset of the next token. */
  start(): number {
    this.peek();
    return this.offset;
  }

  at(token: string): boolean {
    return this.text.startsWith(token, this.start());
  }

  eat(token: string): boolean {
    if (!this.at(token)) return false;
    this.advance(token.length);
    return true;
  }

  expect(token: string, purpose: string): void {
    if (!this.eat(token)) throw this.unexpected(`"${token}" ${purpose}`);
  }

  advance(length: number): void {
    this.end = this.offset += length;
  }

  /** What a sticky pattern matches right at the cursor. */
  look(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.text)?.[0];
  }

  match(pattern: RegExp): string | undefined {
    this.peek();
    const found = this.look(pattern);
    if (found !== undefined) this.advance(found.length);
    return found;
  }

  name(what: string): string {
    const name = this.match(IDENTIFIER);
    if (name === undefined) throw this.unexpected(what);
    return name;
  }

  eatKeyword(keyword: string): boolean {
    return this.at(keyword) && this.look(IDENTIFIER) === keyword && this.eat(keyword);
  }

  /** Goes one level deeper. Newlines end an item in a body and in an object, and mean nothing in other brackets. */
  nested<T>(parse: () => T, skipsNewlines = this.#skipsNewlines): T {
    if (this.#depth >= MAX_DEPTH) throw this.tooDeep(this.range(this.offset, this.offset));
    const outer = this.#skipsNewlines;
    this.#skipsNewlines = skipsNewlines;
    this.#depth++;
    try {
      return parse();
    } finally {
      this.#depth--;
      this.#skipsNewlines = outer;
    }
  }

  get depth(): number {
    return this.#depth;
  }

  /** Those that have been passed, and that no node has yet. With `before`, only those that start before it. */
  takeComments(before = Infinity): Comment[] {
    const count = this.#commentStarts.findLastIndex((start) => start < before) + 1;
    this.#commentStarts.splice(0, count);
    return this.#comments.splice(0, count);
  }

  /** Where the line of the last token ends, if that is behind the cursor. */
  lineEnd(): number {
    const found = this.text.slice(this.end, this.offset).indexOf("\n");
    return found < 0 ? this.offset : this.end + found;
  }

  range(start: number, end = this.end): Range {
    return { file: this.file, start, end };
  }

  fault(message: string, range: Range, hint?: string): SyntaxFault {
    return new SyntaxFault({ severity: "error", message, range, hint });
  }

  tooDeep(range: Range): SyntaxFault {
    return this.fault(`this is nested more than ${MAX_DEPTH} levels deep`, range, "Give its parts names of their own.");
  }

  unexpected(wanted: string, hint?: string): SyntaxFault {
    const start = this.start();
    const token = this.look(IDENTIFIER) ?? this.look(/./suy) ?? "";
    const found = token === "" ? "the end of the file" : token === "\n" ? "the end of the line" : JSON.stringify(token);
    const advice = /['`“”‘’]/.test(token) ? 'Strings stand in plain double quotes: "text".' : hint;
    return this.fault(`expected ${wanted}, and found ${found}`, this.range(start, start + token.length), advice);
  }

  #comment(marker: Comment["marker"], closer: string): void {
    const start = this.offset;
    const found = this.text.indexOf(closer, start + marker.length);
    const end = found < 0 ? this.text.length : found;
    this.offset = end;
    if (marker === "/*") {
      if (found < 0)
        throw this.fault("this comment is never closed", this.range(start, start + 2), 'End it with "*/".');
      this.offset += closer.length;
    }
    const text = this.text.slice(start + marker.length, end);
    // An editor shows what follows a CR as a line of its own, which the comment would swallow.
    if (marker !== "/*" && text.trimEnd().includes("\r")) {
      const range = this.range(start, start + marker.length + text.indexOf("\r"));
      throw this.fault("this line ends with a CR alone", range, "Save the file with LF or CRLF line ends.");
    }
    // A stray CR in front of a line break would be lost the next time that the text is read.
    this.#comments.push({ marker, text: text.replaceAll("\r", "") });
    this.#commentStarts.push(start);
  }
}

/** For spreading into a node, which then has no field for an empty list. */
export function comments<Key extends string>(key: Key, list: readonly Comment[]): { [_ in Key]?: readonly Comment[] } {
  return list.length > 0 ? ({ [key]: list } as Record<Key, readonly Comment[]>) : {};
}
