import type { Expression, Iteration } from "./ast.js";
import { IDENTIFIER } from "./grammar.js";
import type { Scanner } from "./scanner.js";
import { assemble, type Piece, removeIndentation, type Sequence, stripSpace } from "./template-pieces.js";

/** The expression rules that a template calls back into. */
export interface TemplateGrammar {
  expression(scanner: Scanner): Expression;
  iteration(scanner: Scanner): Iteration;
}

const QUOTED_TEXT = /[^"\\$%\n]+/y;
const HEREDOC_TEXT = /[^$%\n]+/y;
const SIGIL = /\$\$\{|%%\{|[$%](?!\{)/y;
const UNICODE_ESCAPE = /\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}/y;
const LINE = /[^\n]*/y;
const ESCAPES: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" };

export function quoted(scanner: Scanner, grammar: TemplateGrammar): Expression {
  const start = scanner.offset;
  const pieces: Piece[] = [];
  scanner.advance(1);
  for (;;) {
    const textStart = scanner.offset;
    let text = readText(scanner, QUOTED_TEXT);
    while (scanner.text[scanner.offset] === "\\") text += readEscape(scanner) + readText(scanner, QUOTED_TEXT);
    if (text) pieces.push({ kind: "text", text, range: scanner.range(textStart) });
    const next = scanner.text[scanner.offset];
    if (next === '"') break;
    if (next === "\n" || next === undefined)
      throw scanner.error(
        "this string is not closed on its line",
        scanner.range(start, scanner.offset),
        "Close it with a quote. For several lines, write \\n or a heredoc.",
      );
    pieces.push(sequence(scanner, grammar));
  }
  scanner.advance(1);
  stripSpace(pieces);
  return assemble(scanner, pieces, scanner.range(start));
}

export function heredoc(scanner: Scanner, grammar: TemplateGrammar): Expression {
  const start = scanner.offset;
  const isFlush = scanner.at("<<-");
  scanner.advance(isFlush ? 3 : 2);
  const marker = scanner.look(IDENTIFIER);
  scanner.advance(marker?.length ?? 0);
  const opening = scanner.range(start);
  if (!marker || scanner.text[scanner.offset] !== "\n")
    throw scanner.error("a heredoc starts with a name and a new line, as in <<EOT", opening);
  scanner.advance(1);
  const pieces: Piece[] = [];
  for (;;) {
    const line = scanner.look(LINE) ?? "";
    if (line.trim() === marker) {
      scanner.advance(line.length);
      break;
    }
    if (!heredocLine(scanner, grammar, pieces))
      throw scanner.error("this heredoc is never closed", opening, `End it with ${marker} on a line of its own.`);
  }
  stripSpace(pieces);
  if (isFlush) removeIndentation(pieces);
  return { ...assemble(scanner, pieces, scanner.range(start)), isHeredoc: true };
}

/** Parses the rest of the file as a template. */
export function wholeTemplate(scanner: Scanner, grammar: TemplateGrammar): Expression {
  const start = scanner.offset;
  const pieces: Piece[] = [];
  while (heredocLine(scanner, grammar, pieces));
  stripSpace(pieces);
  return assemble(scanner, pieces, scanner.range(start));
}

/** Reads one line into `pieces`. Returns false if the file ends before the line does. */
function heredocLine(scanner: Scanner, grammar: TemplateGrammar, pieces: Piece[]): boolean {
  for (;;) {
    const start = scanner.offset;
    const text = readText(scanner, HEREDOC_TEXT);
    const next = scanner.text[scanner.offset];
    if (next === "\n") {
      scanner.advance(1);
      pieces.push({ kind: "text", text: `${text}\n`, range: scanner.range(start) });
      return true;
    }
    if (text) pieces.push({ kind: "text", text, range: scanner.range(start) });
    if (next === undefined) return false;
    pieces.push(sequence(scanner, grammar));
  }
}

function readText(scanner: Scanner, plain: RegExp): string {
  let text = "";
  for (;;) {
    const run = scanner.look(plain);
    const found = run ?? scanner.look(SIGIL);
    if (found === undefined) return text;
    scanner.advance(found.length);
    text += run ?? found.slice(-2);
  }
}

function readEscape(scanner: Scanner): string {
  const start = scanner.offset;
  const simple = ESCAPES[scanner.text.charAt(start + 1)];
  const written = simple ? scanner.text.slice(start, start + 2) : scanner.look(UNICODE_ESCAPE);
  if (written === undefined)
    throw scanner.error(
      "this is not an escape",
      scanner.range(start, Math.min(start + 2, scanner.text.length)),
      'There are \\n, \\r, \\t, \\", \\uXXXX and \\UXXXXXXXX. Write \\\\ for a backslash.',
    );
  scanner.advance(written.length);
  if (simple) return simple;
  const code = parseInt(written.slice(2), 16);
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
    throw scanner.error("there is no such character", scanner.range(start));
  return String.fromCodePoint(code);
}

/** Parses `${ ... }` or `%{ ... }`. */
function sequence(scanner: Scanner, grammar: TemplateGrammar): Piece {
  const start = scanner.offset;
  const stripsBefore = scanner.text[start + 2] === "~";
  scanner.advance(stripsBefore ? 3 : 2);
  const content: Sequence =
    scanner.text[start] === "$" ? { kind: "value", value: grammar.expression(scanner) } : directive(scanner, grammar);
  const stripsAfter = scanner.eat("~}");
  if (!stripsAfter && !scanner.eat("}"))
    throw scanner.unexpected('"}"', "If this is meant as text, write $${ for ${ and %%{ for %{.");
  return { ...content, stripsBefore, stripsAfter, range: scanner.range(start) };
}

function directive(scanner: Scanner, grammar: TemplateGrammar): Sequence {
  if (scanner.eatKeyword("if")) return { kind: "if", condition: grammar.expression(scanner) };
  if (scanner.eatKeyword("for")) return { kind: "for", iteration: grammar.iteration(scanner) };
  for (const kind of ["else", "endif", "endfor"] as const) if (scanner.eatKeyword(kind)) return { kind };
  throw scanner.unexpected("if, else, endif, for or endfor", "If this is meant as text, write %%{ for %{.");
}
