import type { BinaryOperator, Commented, Expression, Iteration } from "./ast.js";
import { IDENTIFIER, PRECEDENCE } from "./grammar.js";
import { heredoc, quoted, type TemplateGrammar } from "./parse-template.js";
import { comments, type Scanner } from "./scanner.js";

const OPERATOR = /\|\||&&|[=!<>]=|[-+*/%<>]/y;
const NUMBER = /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const DIGITS = /\d+/y;
const MAX_EXPONENT = 9999;
export const GRAMMAR: TemplateGrammar = { expression, iteration };

export function expression(scanner: Scanner): Expression {
  const start = scanner.start();
  const condition = binary(scanner, 1);
  if (!scanner.eat("?")) return condition;
  return scanner.nested(() => {
    const whenTrue = expression(scanner);
    scanner.expect(":", "between the two results");
    const whenFalse = expression(scanner);
    return { kind: "conditional", condition, whenTrue, whenFalse, range: scanner.range(start) };
  });
}

function binary(scanner: Scanner, lowest: number): Expression {
  const start = scanner.start();
  let left = unary(scanner);
  for (;;) {
    scanner.peek();
    const operator = scanner.look(OPERATOR) as BinaryOperator | undefined;
    if (!operator || PRECEDENCE[operator] < lowest) return left;
    scanner.advance(operator.length);
    const right = scanner.nested(() => binary(scanner, PRECEDENCE[operator] + 1));
    left = { kind: "binary", operator, left, right, range: scanner.range(start) };
  }
}

function unary(scanner: Scanner): Expression {
  const operator = scanner.peek();
  const start = scanner.offset;
  if (operator !== "-" && operator !== "!") return traversal(scanner, term(scanner), start);
  scanner.advance(1);
  const operand = scanner.nested(() => unary(scanner));
  return { kind: "unary", operator, operand, range: scanner.range(start) };
}

function traversal(scanner: Scanner, root: Expression, start: number): Expression {
  let source = root;
  for (;;) {
    if (eatDot(scanner)) {
      source = scanner.eat("*") ? legacySplat(scanner, source, start) : dotted(scanner, source, start);
    } else if (scanner.eat("[")) {
      const key = scanner.nested(() => {
        const inside = scanner.eat("*") ? undefined : expression(scanner);
        scanner.expect("]", "after the index");
        return inside;
      }, true);
      if (key) source = { kind: "index", source, key, range: scanner.range(start) };
      else {
        const each = scanner.nested(() => traversal(scanner, { kind: "element", range: scanner.range(start) }, start));
        source = { kind: "splat", source, each, isLegacy: false, range: scanner.range(start) };
      }
    } else return source;
  }
}

function eatDot(scanner: Scanner): boolean {
  return scanner.peek() === "." && !scanner.at("...") && scanner.eat(".");
}

function dotted(scanner: Scanner, source: Expression, start: number): Expression {
  const nameStart = scanner.start();
  const text = scanner.match(DIGITS);
  if (text !== undefined) {
    const key: Expression = { kind: "number", text, range: scanner.range(nameStart) };
    return { kind: "index", source, key, range: scanner.range(start) };
  }
  const name = scanner.name("a name after the dot");
  return { kind: "member", source, name, nameRange: scanner.range(nameStart), range: scanner.range(start) };
}

function legacySplat(scanner: Scanner, source: Expression, start: number): Expression {
  let each: Expression = { kind: "element", range: scanner.range(start) };
  while (eatDot(scanner)) each = dotted(scanner, each, start);
  return { kind: "splat", source, each, isLegacy: true, range: scanner.range(start) };
}

function term(scanner: Scanner): Expression {
  const start = scanner.start();
  if (scanner.at('"')) return scanner.nested(() => quoted(scanner, GRAMMAR), true);
  if (scanner.at("<<")) return scanner.nested(() => heredoc(scanner, GRAMMAR), true);
  if (scanner.eat("[")) return scanner.nested(() => tuple(scanner, start), true);
  if (scanner.eat("{")) return object(scanner, start);
  if (scanner.eat("("))
    return scanner.nested(() => {
      const inside = expression(scanner);
      scanner.expect(")", "to close the parenthesis");
      return inside;
    }, true);
  const text = scanner.match(NUMBER);
  if (text === undefined) return named(scanner, start);
  if (Math.abs(Number(text.split(/e/i)[1] ?? 0)) > MAX_EXPONENT)
    throw scanner.error(`the exponent of a number can be at most ${MAX_EXPONENT}`, scanner.range(start));
  return { kind: "number", text, range: scanner.range(start) };
}

function named(scanner: Scanner, start: number): Expression {
  let name = scanner.name("an expression");
  while (scanner.eat("::")) name += `::${scanner.name('a name after "::"')}`;
  const range = scanner.range(start);
  if (scanner.eat("("))
    return scanner.nested(() => {
      const { args, expandsFinal } = callArguments(scanner);
      return { kind: "call", name, args, expandsFinal, nameRange: range, range: scanner.range(start) };
    }, true);
  if (name.includes("::")) throw scanner.unexpected('"(" after the name of the function');
  if (name === "null") return { kind: "null", range };
  if (name === "true" || name === "false") return { kind: "bool", value: name === "true", range };
  return { kind: "variable", name, range };
}

function callArguments(scanner: Scanner): { args: Expression[]; expandsFinal: boolean } {
  const args: Expression[] = [];
  while (!scanner.eat(")")) {
    args.push(expression(scanner));
    if (scanner.eat("...")) {
      scanner.expect(")", 'after "..."');
      return { args, expandsFinal: true };
    }
    if (!scanner.eat(",") && !scanner.at(")")) throw scanner.unexpected('"," or ")" after the argument');
  }
  return { args, expandsFinal: false };
}

function tuple(scanner: Scanner, start: number): Expression {
  if (scanner.eatKeyword("for")) return forExpression(scanner, start, "]");
  const items = [];
  while (!scanner.at("]"))
    items.push(
      commented(scanner, () => {
        const value = expression(scanner);
        if (!scanner.eat(",") && !scanner.at("]")) throw scanner.unexpected('"," or "]" after the item');
        return { value };
      }),
    );
  scanner.advance(1);
  return { kind: "tuple", items, range: scanner.range(start), ...comments("dangling", scanner.takeComments()) };
}

function object(scanner: Scanner, start: number): Expression {
  scanner.peek(true);
  if (scanner.eatKeyword("for")) return scanner.nested(() => forExpression(scanner, start, "}"), true);
  return scanner.nested(() => {
    const items = [];
    while (scanner.peek(true) !== "}")
      items.push(
        commented(scanner, () => {
          const key = objectKey(scanner);
          if (!scanner.eat("=") && !scanner.eat(":")) throw scanner.unexpected('"=" after the key');
          const value = expression(scanner);
          if (!scanner.eat(",") && !scanner.at("\n") && !scanner.at("}"))
            throw scanner.unexpected('",", a new line or "}" after the value');
          return { key, value };
        }),
      );
    scanner.advance(1);
    return { kind: "object", items, range: scanner.range(start), ...comments("dangling", scanner.takeComments()) };
  }, false);
}

function objectKey(scanner: Scanner): Expression {
  const start = scanner.start();
  const name = scanner.look(IDENTIFIER);
  const key = expression(scanner);
  return name !== undefined && scanner.end === start + name.length
    ? { kind: "string", value: name, range: key.range }
    : key;
}

function commented<T extends object>(scanner: Scanner, parse: () => T): T & Commented {
  const before = scanner.takeComments();
  const item = parse();
  const inner = scanner.takeComments(scanner.end);
  const hasSkippedLines = scanner.lineEnd() < scanner.offset && scanner.text[scanner.offset] !== "\n";
  scanner.peek(false);
  const trailing = scanner.takeComments(hasSkippedLines ? scanner.lineEnd() : Infinity);
  return { ...item, ...comments("leading", [...before, ...inner]), ...comments("trailing", trailing) };
}

/** Parses what follows `for`, up to the end of the collection. */
function iteration(scanner: Scanner): Iteration {
  const first = scanner.name('a name after "for"');
  const second = scanner.eat(",") ? scanner.name("a name for the value") : undefined;
  if (!scanner.eatKeyword("in")) throw scanner.unexpected('"in"');
  return { keyName: second && first, valueName: second ?? first, collection: expression(scanner) };
}

function forExpression(scanner: Scanner, start: number, closer: "]" | "}"): Expression {
  const head = iteration(scanner);
  scanner.expect(":", "after the collection");
  const key = closer === "}" ? expression(scanner) : undefined;
  if (key) scanner.expect("=>", "after the key");
  const value = expression(scanner);
  const groups = key !== undefined && scanner.eat("...");
  const condition = scanner.eatKeyword("if") ? expression(scanner) : undefined;
  scanner.expect(closer, 'to close the "for"');
  return { kind: "for", ...head, key, value, condition, groups, range: scanner.range(start) };
}
