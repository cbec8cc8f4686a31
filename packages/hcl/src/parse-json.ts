// Parses JSON to an expression, keeping ranges and every digit of its numbers.
import type { Expression } from "./ast.js";
import { type Parsed, parseWhole } from "./parse-body.js";
import type { Scanner } from "./scanner.js";
import type { SourceFile } from "./source.js";

const SPACE = /[ \t\r\n]*/y;
const NUMBER = /(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const WORD = /true|false|null/y;
const TEXT = /[^"\\]*/y;

/** Strings are not parsed as templates, and an object keeps duplicate keys. */
export function parseJson(file: SourceFile): Parsed {
  return parseWhole(file, (scanner) => {
    const parsed = value(scanner);
    if (next(scanner) !== "") throw expected(scanner, "the end of the JSON");
    return parsed;
  });
}

/** Skips white space and returns the next character. `Scanner.peek` would also skip comments, which JSON lacks. */
function next(scanner: Scanner): string {
  scanner.offset += scanner.look(SPACE)?.length ?? 0;
  return scanner.text.charAt(scanner.offset);
}

function eat(scanner: Scanner, sign: string): boolean {
  if (next(scanner) !== sign) return false;
  scanner.advance(1);
  return true;
}

function expected(scanner: Scanner, wanted: string): Error {
  return scanner.error(`this is not valid JSON: expected ${wanted}`, scanner.range(scanner.offset, scanner.offset + 1));
}

function value(scanner: Scanner): Expression {
  if (next(scanner) === '"') return string(scanner);
  const start = scanner.offset;
  if (eat(scanner, "[")) {
    const items = list(scanner, "]", () => ({ value: value(scanner) }));
    return { kind: "tuple", items, range: scanner.range(start) };
  }
  if (eat(scanner, "{")) {
    const items = list(scanner, "}", () => {
      const key = string(scanner);
      if (!eat(scanner, ":")) throw expected(scanner, '":"');
      return { key, value: value(scanner) };
    });
    return { kind: "object", items, range: scanner.range(start) };
  }
  const isNegative = eat(scanner, "-");
  const digits = scanner.look(NUMBER);
  const text = digits ?? (isNegative ? undefined : scanner.look(WORD));
  if (text === undefined) throw expected(scanner, "a value");
  scanner.advance(text.length);
  const range = scanner.range(start);
  if (!digits) return text === "null" ? { kind: "null", range } : { kind: "bool", value: text === "true", range };
  const operand: Expression = { kind: "number", text, range };
  return isNegative ? { kind: "unary", operator: "-", operand, range } : operand;
}

function list<T>(scanner: Scanner, closer: string, item: () => T): T[] {
  const items: T[] = [];
  while (!eat(scanner, closer)) {
    if (items.length > 0 && !eat(scanner, ",")) throw expected(scanner, `"," or "${closer}"`);
    items.push(scanner.nested(item));
  }
  return items;
}

function string(scanner: Scanner): Expression {
  if (!eat(scanner, '"')) throw expected(scanner, "a string");
  const start = scanner.offset - 1;
  for (;;) {
    scanner.advance(scanner.look(TEXT)?.length ?? 0);
    if (scanner.text[scanner.offset] !== "\\") break;
    scanner.advance(2);
  }
  scanner.advance(1);
  const range = scanner.range(start, Math.min(scanner.end, scanner.text.length));
  try {
    return { kind: "string", value: JSON.parse(scanner.text.slice(start, range.end)) as string, range };
  } catch {
    throw scanner.error("this is not valid JSON: the string is not closed on its line, or has a bad escape", range);
  }
}
