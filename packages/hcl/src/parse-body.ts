import type { Attribute, Block, Body, Expression, Label } from "./ast.js";
import type { Diagnostic } from "./diagnostics.js";
import { IDENTIFIER, MAX_DEPTH } from "./grammar.js";
import { expression, GRAMMAR } from "./parse-expression.js";
import { wholeTemplate } from "./parse-template.js";
import { comments, Scanner, ParseError } from "./scanner.js";
import type { Range, SourceFile } from "./source.js";
import { childrenOf } from "./walk.js";

const MAX_ERRORS = 100;
const INDENTATION = /[ \t]*/y;
const ITEM_START = /[\p{ID_Start}_][\p{ID_Continue}-]*[ \t]*(?:=(?!=)|["{\p{ID_Start}_])/uy;

/** Never throws: what cannot be parsed is reported and skipped. */
export function parseFile(file: SourceFile): { body: Body; diagnostics: Diagnostic[] } {
  const parser = new BodyParser(new Scanner(file));
  return { body: parser.body(undefined), diagnostics: parser.diagnostics };
}

export interface Parsed {
  readonly expression: Expression;
  readonly diagnostics: Diagnostic[];
}

export function parseExpression(file: SourceFile): Parsed {
  return parseWhole(file, expression);
}

/** Parses a template file: text with `${ }` and `%{ }` in it, and no quotes around it. */
export function parseTemplate(file: SourceFile): Parsed {
  return parseWhole(file, (scanner) => wholeTemplate(scanner, GRAMMAR));
}

export function parseWhole(file: SourceFile, rule: (scanner: Scanner) => Expression): Parsed {
  const scanner = new Scanner(file);
  try {
    const parsed = scanner.nested(() => boundedExpression(scanner, rule), true);
    if (scanner.peek(true) !== "") throw scanner.unexpected("the end of the expression");
    return { expression: parsed, diagnostics: [] };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    return { expression: { kind: "invalid", range: error.diagnostic.range }, diagnostics: [error.diagnostic] };
  }
}

/**
 * Parses an expression and checks its depth. A chain such as `a + b + c` is parsed in a loop, but makes a deep tree.
 */
function boundedExpression(scanner: Scanner, rule = expression): Expression {
  const parsed = rule(scanner);
  let level: readonly Expression[] = [parsed];
  for (let depth = scanner.depth; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw scanner.tooDeep(parsed.range);
    level = level.flatMap(childrenOf);
  }
  return parsed;
}

class BodyParser {
  readonly diagnostics: Diagnostic[] = [];

  constructor(readonly scanner: Scanner) {}

  /** Parses items up to the end of the file or, if `brace` is given, up to the closing brace. */
  body(brace: Range | undefined): Body {
    const { scanner } = this;
    const items: (Attribute | Block)[] = [];
    const names = new Set<string>();
    for (;;) {
      let start = scanner.offset;
      try {
        const next = scanner.peek(true);
        if (next === "" || (next === "}" && brace)) return { items, ...comments("dangling", scanner.takeComments()) };
        start = scanner.offset;
        const item = this.#item(() => this.#recover(start, brace));
        if (item.kind === "attribute" && names.has(item.name))
          this.#report(scanner.error(`"${item.name}" is set twice`, item.nameRange, "Remove one of the two."));
        else items.push(item);
        if (item.kind === "attribute") names.add(item.name);
      } catch (error) {
        this.#report(error);
        this.#recover(start, brace);
      }
    }
  }

  #item(recover: () => void): Attribute | Block {
    const { scanner } = this;
    const leading = scanner.takeComments();
    const start = scanner.start();
    const name = scanner.name("an attribute or a block");
    const nameRange = scanner.range(start);
    if (!scanner.eat("=")) {
      const block = this.#block(name, nameRange, leading);
      this.#endOfLine("after the block");
      return { ...block, ...comments("trailing", scanner.takeComments()) };
    }
    try {
      const attribute = this.#attribute(name, nameRange);
      const inner = scanner.takeComments(scanner.end);
      this.#endOfLine("after the value");
      return {
        ...attribute,
        ...comments("leading", [...leading, ...inner]),
        ...comments("trailing", scanner.takeComments()),
      };
    } catch (error) {
      // Keep the attribute, so that references to it cause no further errors.
      this.#report(error);
      recover();
      return { kind: "attribute", name, nameRange, range: nameRange, value: { kind: "invalid", range: nameRange } };
    }
  }

  #attribute(name: string, nameRange: Range): Attribute {
    const value = boundedExpression(this.scanner);
    return { kind: "attribute", name, value, nameRange, range: this.scanner.range(nameRange.start) };
  }

  #block(type: string, typeRange: Range, before: Block["leading"] = []): Block {
    const { scanner } = this;
    const labels: Label[] = [];
    while (!scanner.eat("{")) labels.push(this.#label(labels.length === 0));
    const brace = scanner.range(scanner.end - 1);
    const leading = [...before, ...scanner.takeComments()];
    const isInline = !["\n", "}", ""].includes(scanner.peek());
    const body = scanner.nested(() => (isInline ? this.#inlineBody() : this.body(brace)), false);
    if (!scanner.eat("}")) this.#report(scanner.error("this block is never closed", brace, 'End it with "}".'));
    const range = scanner.range(typeRange.start);
    return { kind: "block", type, labels, body, range, typeRange, ...comments("leading", leading) };
  }

  #label(isFirst: boolean): Label {
    const { scanner } = this;
    const start = scanner.start();
    const name = scanner.match(IDENTIFIER);
    if (name !== undefined) return { value: name, isQuoted: false, range: scanner.range(start) };
    if (scanner.peek() !== '"') throw scanner.unexpected(isFirst ? '"=", a label or "{"' : 'a label or "{"');
    const label = expression(scanner);
    if (label.kind !== "string") throw scanner.error("a label has to be plain text", label.range);
    return { value: label.value, isQuoted: true, range: label.range };
  }

  #inlineBody(): Body {
    const { scanner } = this;
    const hint = "A block on one line holds one attribute. Otherwise break the line after its opening brace.";
    const start = scanner.start();
    const name = scanner.name("an attribute");
    const nameRange = scanner.range(start);
    if (!scanner.eat("="))
      throw scanner.error("only an attribute can stand here", scanner.range(start, scanner.offset + 1), hint);
    const attribute = this.#attribute(name, nameRange);
    if (!scanner.at("}")) throw scanner.unexpected('"}"', hint);
    return { items: [{ ...attribute, ...comments("leading", scanner.takeComments()) }] };
  }

  #endOfLine(where: string): void {
    const next = this.scanner.peek();
    if (next !== "\n" && next !== "")
      throw this.scanner.unexpected(`a new line ${where}`, "Each attribute and each block has a line of its own.");
  }

  #report(error: unknown): void {
    if (!(error instanceof ParseError)) throw error;
    if (this.diagnostics.length < MAX_ERRORS) this.diagnostics.push(error.diagnostic);
  }

  /** Skips to the next item after an error. It goes by indentation, since brackets and quotes may be unbalanced. */
  #recover(itemStart: number, brace: Range | undefined): void {
    const { scanner } = this;
    const { text } = scanner;
    const lineStart = (offset: number): number => (offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1);
    const indentationAt = (start: number): number => {
      scanner.offset = start;
      scanner.advance(scanner.look(INDENTATION)?.length ?? 0);
      return scanner.offset - start;
    };
    const failedAt = scanner.offset;
    scanner.takeComments();
    const ofItem = indentationAt(lineStart(itemStart));
    const ofBlock = brace ? indentationAt(lineStart(brace.start)) : -1;
    let start = lineStart(failedAt);
    while (this.diagnostics.length < MAX_ERRORS) {
      const indentation = indentationAt(start);
      const resumes =
        text[scanner.offset] === "}" ? indentation <= ofBlock : indentation <= ofItem && scanner.look(ITEM_START);
      if (start > itemStart && resumes) return;
      start = text.indexOf("\n", start) + 1;
      if (start === 0) break;
    }
    scanner.offset = text.length;
  }
}
