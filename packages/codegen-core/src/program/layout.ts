// Lays code out. A piece of code is a string, whose later lines are indented as if its first began a line.
import type { Comment, Commented } from "@purlin/hcl";

export interface Piece extends Commented {
  readonly code: string;
}

export function pieceOf(item: Piece | string): Piece {
  return typeof item === "string" ? { code: item } : item;
}

export interface Style {
  /** What begins a comment. */
  readonly marker: string;
  readonly unit: string;
}

/** An expression, and how tightly it binds. */
export type Code = readonly [text: string, level: number];

export function tight([text, level]: Code, least: number): string {
  return level < least ? `(${text})` : text;
}

const LONGEST_INLINE = 60;

export function shift(code: string, unit: string): string {
  return code.replace(/(^|\n)(?=[^\n])/g, `$1${unit}`);
}

/** Each is a whole line. Nothing in it can end the comment, or be read by a compiler as a directive. */
export function remarks(comments: readonly Comment[] | undefined, { marker }: Style): string[] {
  return (comments ?? []).flatMap((comment) => {
    const lines = (comment.marker === "/*" ? comment.text.replace(/^\*/, "").trim() : comment.text).split(
      /\r\n|[\n\r\u2028\u2029]/,
    );
    return lines.map((line) => {
      const text = (comment.marker === "/*" ? line.replace(/^\s*\*?/, "") : line).replace(
        /[\p{Cc}\p{Cs}\ufeff\u202a-\u202e\u2066-\u2069]/gu,
        " ",
      );
      const harmless = text.replace(/^(\s*)(?=@ts-|\+build|type:)/, "$1- ").replace(/coding(?=[:=])/g, "coding ");
      return `${marker} ${harmless.replace(/^ /, "")}`.trimEnd();
    });
  });
}

export function commented({ code, leading, trailing }: Piece, style: Style): string {
  const [last, ...more] = remarks(trailing, style);
  const gap = style.marker === "#" ? "  " : " ";
  return [...remarks(leading, style), last ? code + gap + last : code, ...more].join("\n");
}

/** Items with commas: on one line if they are short and `isTall` is not set, and else each on its own. */
export function enclose(
  [open, close]: readonly [string, string],
  given: readonly (Piece | string)[],
  style: Style,
  {
    dangling,
    isTall = false,
    padding = "",
  }: { dangling?: readonly Comment[] | undefined; isTall?: boolean; padding?: string } = {},
): string {
  const items = given.map(pieceOf);
  const inline = items.map(({ code }) => code).join(", ");
  const hasComments = Boolean(dangling?.length) || items.some((item) => item.leading?.length || item.trailing?.length);
  if (!hasComments && items.length === 0) return open + close;
  if (!hasComments && !isTall && inline.length <= LONGEST_INLINE && !inline.includes("\n"))
    return open + padding + inline + padding + close;
  const lines = [
    ...items.map((item) => commented({ ...item, code: `${item.code},` }, style)),
    ...remarks(dangling, style),
  ];
  return `${open}\n${shift(lines.join("\n"), style.unit)}\n${close}`;
}

/** Statements, with an empty line around each that has several lines. */
export function spaced(statements: readonly string[]): string {
  const all = statements.filter(Boolean);
  const gapBefore = (at: number): string => (all[at]?.includes("\n") || all[at - 1]?.includes("\n") ? "\n\n" : "\n");
  return all.map((statement, at) => (at > 0 ? gapBefore(at) : "") + statement).join("");
}
