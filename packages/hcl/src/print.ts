import type { Attribute, Block, Body, Comment, Commented, Expression, ExpressionOf, ObjectItem } from "./ast.js";
import { isIdentifier, PRECEDENCE } from "./grammar.js";
import { printHeredoc, printIteration, printQuoted, quote } from "./print-template.js";

const STEP = "  ";
const SHORT_TUPLE = 80;
const CONDITIONAL = 0;
const UNARY = 7;
const TERM = 8;

/** Prints a body with two spaces a level, and a blank line around each block. */
export function printBody({ items, dangling = [] }: Body, indent = ""): string {
  const printed = items.map((item, index) => {
    const before = items[index - 1];
    const isApart = before && (before.kind === "block" || item.kind === "block" || item.leading?.length);
    return (isApart ? "\n" : "") + withComments(item, printItem(item, indent), indent);
  });
  return printed.join("") + printComments(dangling, indent);
}

function printItem(item: Attribute | Block, indent: string): string {
  if (item.kind === "attribute") return `${item.name} = ${printValue(item, indent)}`;
  const labels = item.labels.map(({ value, isQuoted }) => (isQuoted || !isIdentifier(value) ? quote(value) : value));
  const body = printBody(item.body, indent + STEP);
  return `${[item.type, ...labels].join(" ")} {${body && `\n${body}${indent}`}}`;
}

function printComment({ marker, text }: Comment, indent: string): string {
  return marker === "/*"
    ? `/*${text.replaceAll("*/", "* /")}*/`
    : marker + text.replaceAll("\n", `\n${indent}${marker}`);
}

function printComments(list: readonly Comment[], indent: string): string {
  return list.map((comment) => `${indent}${printComment(comment, indent)}\n`).join("");
}

function withComments({ leading = [], trailing = [] }: Commented, text: string, indent: string): string {
  const line = [text, ...trailing.map((comment) => printComment(comment, indent))].join(" ");
  return `${printComments(leading, indent)}${indent}${line}\n`;
}

/** Prints a value. It is a heredoc only without a trailing comment, since the end marker needs its own line. */
function printValue({ value, trailing }: Attribute | ObjectItem, indent: string): string {
  const isHeredoc = (value.kind === "string" || value.kind === "template") && value.isHeredoc && !trailing?.length;
  const heredoc = isHeredoc ? printHeredoc(value, indent, (part) => printExpression(part, indent)) : undefined;
  return heredoc ?? printExpression(value, indent);
}

export function printExpression(node: Expression, indent = ""): string {
  const print = (child: Expression, lowest = CONDITIONAL): string =>
    precedenceOf(child) < lowest ? `(${printExpression(child, indent)})` : printExpression(child, indent);
  switch (node.kind) {
    case "null":
    case "invalid":
      return "null";
    case "bool":
      return String(node.value);
    case "number":
      return node.text;
    case "string":
    case "ifDirective":
    case "forDirective":
      return printQuoted([node], print);
    case "template":
      return printQuoted(node.parts, print);
    case "tuple":
      return printTuple(node, indent);
    case "object":
      return printObject(node, indent);
    case "variable":
      return node.name;
    case "element":
      return "";
    case "member":
      return `${printSource(node.source, ".", indent)}.${node.name}`;
    case "index":
      return `${printSource(node.source, "[", indent)}[${print(node.key)}]`;
    case "splat": {
      const dotted = node.isLegacy ? printDotted(node.each) : undefined;
      return dotted === undefined
        ? `${printSource(node.source, "[", indent)}[*]${print(node.each)}`
        : `${printSource(node.source, ".", indent)}.*${dotted}`;
    }
    case "call": {
      const args = node.args.map((arg) => print(arg)).join(", ");
      return `${node.name}(${args}${node.expandsFinal ? "..." : ""})`;
    }
    case "unary":
      return node.operator + print(node.operand, UNARY);
    case "binary": {
      const level = PRECEDENCE[node.operator];
      return `${print(node.left, level)} ${node.operator} ${print(node.right, level + 1)}`;
    }
    case "conditional":
      return `${print(node.condition, CONDITIONAL + 1)} ? ${print(node.whenTrue)} : ${print(node.whenFalse)}`;
    case "for": {
      const result = `${node.key ? `${print(node.key)} => ` : ""}${print(node.value)}${node.groups ? "..." : ""}`;
      const inside = `${printIteration(node, print)} : ${result}${node.condition ? ` if ${print(node.condition)}` : ""}`;
      return node.key ? `{ ${inside} }` : `[${inside}]`;
    }
  }
}

function precedenceOf(node: Expression): number {
  if (node.kind === "conditional") return CONDITIONAL;
  if (node.kind === "binary") return PRECEDENCE[node.operator];
  return node.kind === "unary" ? UNARY : TERM;
}

/** Prints the left side of a traversal, in parentheses if a splat would otherwise absorb the next step. */
function printSource(source: Expression, next: "." | "[", indent: string): string {
  const absorbs =
    source.kind === "splat" && (next === "." || !source.isLegacy || printDotted(source.each) === undefined);
  const text = printExpression(source, indent);
  return absorbs || source.kind === "number" || precedenceOf(source) < TERM ? `(${text})` : text;
}

/** Prints the steps after a legacy splat, or returns undefined if that syntax cannot express them. */
function printDotted(each: Expression): string | undefined {
  if (each.kind === "element") return "";
  if (each.kind !== "member" && each.kind !== "index") return undefined;
  const source = printDotted(each.source);
  if (source === undefined) return undefined;
  if (each.kind === "member") return `${source}.${each.name}`;
  return each.key.kind === "number" && /^\d+$/.test(each.key.text) ? `${source}.${each.key.text}` : undefined;
}

function printTuple({ items, dangling = [] }: ExpressionOf<"tuple">, indent: string): string {
  const texts = items.map(({ value }) => {
    const text = printExpression(value, indent + STEP);
    // Right after the bracket, the word `for` would start a loop.
    return /^for(?![\p{ID_Continue}-])/u.test(text) ? `(${text})` : text;
  });
  const line = texts.join(", ");
  const hasComments = dangling.length > 0 || items.some((item) => item.leading?.length || item.trailing?.length);
  if (!hasComments && line.length <= SHORT_TUPLE && !line.includes("\n")) return `[${line}]`;
  const lines = items.map((item, index) => withComments(item, `${texts[index]},`, indent + STEP));
  return `[\n${lines.join("")}${printComments(dangling, indent + STEP)}${indent}]`;
}

function printObject({ items, dangling = [] }: ExpressionOf<"object">, indent: string): string {
  const inner = indent + STEP;
  const lines = items.map((item) =>
    withComments(item, `${printKey(item.key, inner)} = ${printValue(item, inner)}`, inner),
  );
  const inside = lines.join("") + printComments(dangling, inner);
  return inside ? `{\n${inside}${indent}}` : "{}";
}

function printKey(key: Expression, indent: string): string {
  if (key.kind === "string" && isIdentifier(key.value) && key.value !== "for") return key.value;
  const text = printExpression(key, indent);
  return key.kind === "string" || key.kind === "template" || key.kind === "number" ? text : `(${text})`;
}
