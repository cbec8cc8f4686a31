// Formats generated code. Code is passed around as unindented multi-line strings, and whoever nests it indents it.
import type { Comment, Commented } from "@purlin/hcl";

/** Code, with the comments of the PCL that it came from. */
export interface Fragment extends Commented {
  readonly code: string;
}

export function toFragment(item: Fragment | string): Fragment {
  return typeof item === "string" ? { code: item } : item;
}

export interface Style {
  /** The characters that begin a line comment. */
  readonly marker: string;
  readonly unit: string;
}

/** The code of an expression, and the precedence of its outermost operator. */
export type Code = readonly [text: string, level: number];

/** Adds parentheses if the code binds less tightly than `minLevel`. */
export function parenthesize([text, level]: Code, minLevel: number): string {
  return level < minLevel ? `(${text})` : text;
}

const MAX_INLINE_WIDTH = 60;
const MAX_TEXT_WIDTH = 100;
const TEXT_PART = /[^\n]{0,90}\n|[^\n]{1,90}$|[^\n]{1,89}[ ,]|[^\n ,]{1,160}[\n ,]?|[^]/gu;

export function indentCode(code: string, unit: string): string {
  return code.replace(/(^|\n)(?=[^\n])/g, `$1${unit}`);
}

/**
 * Prints PCL comments as line comments. Text that could end the comment, or act as a compiler directive, is defused.
 */
export function printComments(comments: readonly Comment[] | undefined, { marker }: Style): string[] {
  return (comments ?? []).flatMap((comment) => {
    const lines = (comment.marker === "/*" ? comment.text.replace(/^\*/, "").trim() : comment.text).split(
      /\r\n|[\n\r\u2028\u2029]/,
    );
    return lines.map((line) => {
      const text = (comment.marker === "/*" ? line.replace(/^\s*\*?/, "") : line).replace(
        /[\p{Cc}\p{Cs}\ufeff\u202a-\u202e\u2066-\u2069]/gu,
        " ",
      );
      const defused = text.replace(/^(\s*)(?=@ts-|\+build|type:)/, "$1- ").replace(/coding(?=[:=])/g, "coding ");
      return `${marker} ${defused.replace(/^ /, "")}`.trimEnd();
    });
  });
}

/** Prints a description as line comments, and wraps its long lines. */
export function printDescription(description: string | undefined, style: Style): string[] {
  const wrap = (line: string): string[] => splitText(line).map((part) => part.trimEnd());
  const text = description
    ?.trimEnd()
    .split(/\r?\n/)
    .flatMap((line) => (line ? wrap(line) : line))
    .join("\n");
  return printComments(text ? [{ marker: "//", text }] : [], style);
}

/**
 * Splits a text that is too long for a line after each line break, and then after spaces and commas. A word is split
 * only if it is very long. The parts add up to the text.
 */
export function splitText(text: string): string[] {
  return text.length <= MAX_TEXT_WIDTH ? [text] : (text.match(TEXT_PART) ?? [text]);
}

export function withComments({ code, leading, trailing }: Fragment, style: Style): string {
  const [last, ...more] = printComments(trailing, style);
  const gap = style.marker === "#" ? "  " : " ";
  return [...printComments(leading, style), last ? code + gap + last : code, ...more].join("\n");
}

/**
 * Prints a comma-separated list: on one line if it is short and `isMultiline` is not set, or else one item per line.
 */
export function printList(
  [open, close]: readonly [string, string],
  given: readonly (Fragment | string)[],
  style: Style,
  {
    dangling,
    isMultiline = false,
    padding = "",
  }: { dangling?: readonly Comment[] | undefined; isMultiline?: boolean; padding?: string } = {},
): string {
  const items = given.map(toFragment);
  const inline = items.map(({ code }) => code).join(", ");
  const hasComments = Boolean(dangling?.length) || items.some((item) => item.leading?.length || item.trailing?.length);
  if (!hasComments && items.length === 0) return open + close;
  if (!hasComments && !isMultiline && inline.length <= MAX_INLINE_WIDTH && !inline.includes("\n"))
    return open + padding + inline + padding + close;
  const lines = [
    ...items.map((item) => withComments({ ...item, code: `${item.code},` }, style)),
    ...printComments(dangling, style),
  ];
  return `${open}\n${indentCode(lines.join("\n"), style.unit)}\n${close}`;
}

/** Joins statements, with a blank line before and after each one that spans several lines. */
export function joinStatements(statements: readonly string[]): string {
  const all = statements.filter(Boolean);
  const gapBefore = (at: number): string => (all[at]?.includes("\n") || all[at - 1]?.includes("\n") ? "\n\n" : "\n");
  return all.map((statement, at) => (at > 0 ? gapBefore(at) : "") + statement).join("");
}
