// A template is first read as a flat list of pieces, since strip markers and indentation reach across directives.
import type { Expression, ExpressionOf, Iteration } from "./ast.js";
import type { Scanner } from "./scanner.js";
import type { Range } from "./source.js";

export type Sequence =
  | { readonly kind: "value"; readonly value: Expression }
  | { readonly kind: "if"; readonly condition: Expression }
  | { readonly kind: "for"; readonly iteration: Iteration }
  | { readonly kind: "else" | "endif" | "endfor" };

/** In a heredoc, a piece of text is at most one line. */
export type Piece = { readonly range: Range } & (
  | { readonly kind: "text"; text: string }
  | (Sequence & { readonly stripsBefore: boolean; readonly stripsAfter: boolean })
);

export function stripSpace(pieces: readonly Piece[]): void {
  pieces.forEach((piece, index) => {
    if (piece.kind === "text") return;
    const before = pieces[index - 1];
    const after = pieces[index + 1];
    if (piece.stripsBefore && before?.kind === "text") before.text = before.text.trimEnd();
    if (piece.stripsAfter && after?.kind === "text") after.text = after.text.trimStart();
  });
}

/** Removes the common indentation of a `<<-` heredoc. Blank lines are neither counted nor changed. */
export function removeIndentation(pieces: readonly Piece[]): void {
  const lineStarts = pieces.filter((piece, index) => {
    const before = pieces[index - 1];
    const startsLine = !before || (before.kind === "text" && before.text.endsWith("\n"));
    return startsLine && !(piece.kind === "text" && piece.text.endsWith("\n") && piece.text.trim() === "");
  });
  const width = lineStarts.reduce(
    (least, piece) => Math.min(least, piece.kind === "text" ? piece.text.length - piece.text.trimStart().length : 0),
    Infinity,
  );
  for (const piece of lineStarts) if (piece.kind === "text") piece.text = piece.text.slice(width);
}

interface OpenDirective {
  readonly opener: Piece & { readonly kind: "if" | "for" };
  readonly outer: Expression[];
  /** Set once the `else` has been passed. */
  whenTrue?: Expression[];
}

export function assemble(
  scanner: Scanner,
  pieces: readonly Piece[],
  range: Range,
): ExpressionOf<"string" | "template"> {
  const open: OpenDirective[] = [];
  let parts: Expression[] = [];
  for (const piece of pieces) {
    const current = open.at(-1);
    if (piece.kind === "text") append(parts, { kind: "string", value: piece.text, range: piece.range });
    else if (piece.kind === "value") append(parts, piece.value);
    else if (piece.kind === "if" || piece.kind === "for") {
      open.push({ opener: piece, outer: parts });
      parts = [];
    } else if (piece.kind === "else" && current?.opener.kind === "if" && !current.whenTrue) {
      current.whenTrue = parts;
      parts = [];
    } else if (current && piece.kind === `end${current.opener.kind}`) {
      current.outer.push(close(current, parts, scanner.range(current.opener.range.start, piece.range.end)));
      parts = current.outer;
      open.pop();
    } else throw scanner.error(`this "${piece.kind}" belongs to no open directive`, piece.range);
  }
  const unclosed = open.at(-1)?.opener;
  if (unclosed) throw scanner.error(`this has no %{ end${unclosed.kind} }`, unclosed.range);
  const [only] = parts;
  if (!only || (parts.length === 1 && only.kind === "string"))
    return { kind: "string", value: only?.value ?? "", range };
  // A single interpolation is still converted to a string if white space was stripped around it.
  const isValue = only.kind !== "ifDirective" && only.kind !== "forDirective";
  if (parts.length === 1 && pieces.length > 1 && isValue) parts.push({ kind: "string", value: "", range });
  return { kind: "template", parts, range };
}

function close({ opener, whenTrue }: OpenDirective, parts: Expression[], range: Range): Expression {
  if (opener.kind === "for") return { kind: "forDirective", ...opener.iteration, parts, range };
  const { condition } = opener;
  return { kind: "ifDirective", condition, whenTrue: whenTrue ?? parts, whenFalse: whenTrue ? parts : [], range };
}

function append(parts: Expression[], part: Expression): void {
  const last = parts.at(-1);
  if (part.kind !== "string") parts.push(part);
  else if (last?.kind === "string")
    parts[parts.length - 1] = {
      ...last,
      value: last.value + part.value,
      range: { ...last.range, end: part.range.end },
    };
  else if (part.value) parts.push({ kind: "string", value: part.value, range: part.range });
}
