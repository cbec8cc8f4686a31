import type { Comment } from "./ast.js";
import type { Diagnostic } from "./diagnostics.js";
import { IDENTIFIER, MAX_DEPTH } from "./grammar.js";
import type { Range, SourceFile } from "./source.js";

/** A syntax error. It is caught by the parser of the enclosing attribute or block. */
export class ParseError extends Error {
  constructor(readonly diagnostic: Diagnostic) {
    super(diagnostic.message);
  }
}

/** A cursor in the text. There is no separate lexer, since the meaning of a character depends on its context. */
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

  /** Skips white space and comments. Returns the next character, or "" at the end. */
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

  /** Returns what a sticky pattern matches at the cursor, without moving it. */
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

  /** Parses one level deeper. Newlines end an item in a body and in an object, and are ignored in other brackets. */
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

  /** Removes and returns the comments skipped so far. With `before`, only those that start before that offset. */
  takeComments(before = Infinity): Comment[] {
    const count = this.#commentStarts.findLastIndex((start) => start < before) + 1;
    this.#commentStarts.splice(0, count);
    return this.#comments.splice(0, count);
  }

  /** Returns the end of the last token's line, or the cursor if that comes first. */
  lineEnd(): number {
    const found = this.text.slice(this.end, this.offset).indexOf("\n");
    return found < 0 ? this.offset : this.end + found;
  }

  range(start: number, end = this.end): Range {
    return { file: this.file, start, end };
  }

  error(message: string, range: Range, hint?: string): ParseError {
    return new ParseError({ severity: "error", message, range, hint });
  }

  tooDeep(range: Range): ParseError {
    return this.error(`this is nested more than ${MAX_DEPTH} levels deep`, range, "Give its parts names of their own.");
  }

  unexpected(wanted: string, hint?: string): ParseError {
    const start = this.start();
    const token = this.look(IDENTIFIER) ?? this.look(/./suy) ?? "";
    const found = token === "" ? "the end of the file" : token === "\n" ? "the end of the line" : JSON.stringify(token);
    const advice = /['`“”‘’]/.test(token) ? 'Strings stand in plain double quotes: "text".' : hint;
    return this.error(`expected ${wanted}, and found ${found}`, this.range(start, start + token.length), advice);
  }

  #comment(marker: Comment["marker"], closer: string): void {
    const start = this.offset;
    const found = this.text.indexOf(closer, start + marker.length);
    const end = found < 0 ? this.text.length : found;
    this.offset = end;
    if (marker === "/*") {
      if (found < 0)
        throw this.error("this comment is never closed", this.range(start, start + 2), 'End it with "*/".');
      this.offset += closer.length;
    }
    const text = this.text.slice(start + marker.length, end);
    // An editor shows what follows a CR as a line of its own, which the comment would swallow.
    if (marker !== "/*" && text.trimEnd().includes("\r")) {
      const range = this.range(start, start + marker.length + text.indexOf("\r"));
      throw this.error("this line ends with a CR alone", range, "Save the file with LF or CRLF line ends.");
    }
    // Drop a stray CR: in front of a line break, it would be lost when the printed text is parsed again.
    this.#comments.push({ marker, text: text.replaceAll("\r", "") });
    this.#commentStarts.push(start);
  }
}

/** Returns `{ [key]: list }` to spread into a node, or `{}` for an empty list. */
export function comments<Key extends string>(key: Key, list: readonly Comment[]): { [_ in Key]?: readonly Comment[] } {
  return list.length > 0 ? ({ [key]: list } as Record<Key, readonly Comment[]>) : {};
}
