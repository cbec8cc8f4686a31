// HCL 1 and its JSON form, in which Terraform's CLI configuration is written. Unlike HCL 2 it has no expressions, and
// allows quoted keys and repeated ones.
import { PurlinError } from "@purlin/model";

export type Value = string | number | boolean | null | readonly Value[] | Body;

export interface Item {
  readonly key: string;
  readonly value: Value;
  readonly line: number;
}

const MAX_DEPTH = 64;
const SPACE = /(?:\s+|(?:#|\/\/).*|\/\*[^]*?\*\/)*/y;
const NAME = /[\p{L}_][\p{L}\p{N}_.-]*/uy;
const LITERAL = /(?:true|false|null|-?(?:0x[\da-f]+|\d+(?:\.\d*)?(?:e[-+]?\d+)?))(?![\w.-])/iy;
const HEREDOC = /<<(-?)(\w+)\r?\n((?:.*\r?\n)*?)[ \t]*\2(?=\r?\n|$)/y;
const ESCAPE = /\\(?:u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|x([\da-fA-F]{2})|([abfnrtv\\"/]))/y;
const ESCAPED: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** A file or a block. A label is a key too: `a "b" {}` is read as `a { b {} }`. */
export class Body {
  constructor(
    readonly path: string,
    readonly line: number,
    readonly items: readonly Item[],
  ) {}

  /** No message quotes the file, because it holds tokens. */
  error(problem: string, line: number = this.line): PurlinError {
    return new PurlinError("FILE_INVALID", `${this.path}:${line}: ${problem}`, { hint: "Correct that line." });
  }

  /** Returns the blocks of one type, or of all, in order. JSON writes several of one type as a list. */
  blocks(type?: string): { key: string; body: Body }[] {
    return this.items
      .filter(({ key }) => type === undefined || key === type)
      .flatMap(({ key, value, line }) =>
        [value].flat().map((body) => {
          if (body instanceof Body) return { key, body };
          throw this.error(`${type ?? "this"} has to be a block`, line);
        }),
      );
  }

  /** Returns the blocks of one type, each with its label as the key. */
  labelled(type: string): { key: string; body: Body }[] {
    return this.blocks(type).flatMap(({ body }) => body.blocks());
  }

  texts(name: string): string[] | undefined {
    const item = this.items.findLast(({ key }) => key === name);
    if (!item) return undefined;
    const values = [item.value].flat();
    if (values.some((value) => typeof value === "object")) throw this.error(`${name} has to be plain text`, item.line);
    return (values as (string | number | boolean)[]).map(String);
  }

  text(name: string): string | undefined {
    return this.texts(name)?.[0];
  }
}

export function parseHcl1(path: string, text: string): Body {
  return new Parser(path, text).file();
}

class Parser {
  #at = 0;
  #line = 1;
  #isJson = false;

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  file(): Body {
    this.#isJson = this.#take("{");
    const body = this.#body(this.#isJson ? "}" : "", 0);
    if (this.#peek() !== "") this.#fail("expected the end of the file");
    return body;
  }

  /** `end` is empty for the end of the file. */
  #body(end: string, depth: number): Body {
    const line = this.#line;
    const items: Item[] = [];
    while (!this.#take(end)) {
      if (this.#peek() === "") this.#fail("this block is not closed", line);
      items.push(this.#item(depth, false));
      this.#take(",");
    }
    return new Body(this.path, line, items);
  }

  #item(depth: number, isLabel: boolean): Item {
    this.#checkDepth(depth);
    const key = this.#peek() === '"' ? this.#string() : this.#match(NAME)?.[0];
    const line = this.#line;
    if (key === undefined) this.#fail(isLabel ? "expected = or {" : "expected a name");
    if ((!isLabel && this.#take(this.#isJson ? ":" : "=")) || this.#peek() === "{")
      return { key, line, value: this.#value(depth) };
    if (this.#isJson) this.#fail("expected :");
    return { key, line, value: new Body(this.path, line, [this.#item(depth + 1, true)]) };
  }

  #value(depth: number): Value {
    this.#checkDepth(depth);
    if (this.#take("{")) return this.#body("}", depth + 1);
    if (this.#peek() === '"') return this.#string();
    if (this.#take("[")) {
      const values: Value[] = [];
      while (!this.#take("]")) {
        values.push(this.#value(depth + 1));
        if (!this.#take(",") && this.#peek() !== "]") this.#fail("expected , or ]");
      }
      return values;
    }
    const [, dash, marker, lines = ""] = this.#match(HEREDOC) ?? [];
    if (marker) return dash ? lines.replace(/^[ \t]+/gm, "") : lines;
    const [literal] = this.#match(LITERAL) ?? this.#fail("expected a value. Text has to be in double quotes");
    return /\d/.test(literal) ? Number(literal) : (JSON.parse(literal.toLowerCase()) as boolean | null);
  }

  /** What is inside `${…}` is kept as it is written, quotes included. */
  #string(): string {
    let result = "";
    let braces = 0;
    for (this.#at++; ;) {
      const next = this.text[this.#at];
      if (next === undefined || next === "\n") this.#fail("this text has no closing quote");
      if (next === "\\" && braces === 0) {
        const [, ...forms] = this.#match(ESCAPE) ?? this.#fail("this text has an unknown escape. Write \\ as \\\\");
        const letter = forms[3];
        result += letter ? (ESCAPED[letter] ?? letter) : String.fromCodePoint(parseInt(forms.join(""), 16));
        continue;
      }
      this.#at++;
      if (next === '"' && braces === 0) return result;
      if (next === "{" && !this.#isJson && (braces > 0 || result.endsWith("$"))) braces++;
      if (next === "}" && braces > 0) braces--;
      result += next;
    }
  }

  /** Skips space and comments, and returns the next character. */
  #peek(): string {
    this.#match(SPACE);
    return this.text[this.#at] ?? "";
  }

  #take(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#at += character.length;
    return true;
  }

  #match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.text) ?? undefined;
    this.#at += found?.[0].length ?? 0;
    this.#line += (found?.[0].split("\n").length ?? 1) - 1;
    return found;
  }

  #checkDepth(depth: number): void {
    if (depth > MAX_DEPTH) this.#fail(`it is nested more than ${MAX_DEPTH} levels deep`);
  }

  #fail(problem: string, line: number = this.#line): never {
    throw new Body(this.path, line, []).error(problem);
  }
}
