// What the parser and the printer have to agree on.
import type { BinaryOperator } from "./ast.js";

/** The deepest nesting that the parser accepts, so that code which walks a tree can recurse safely. */
export const MAX_DEPTH = 200;

export const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;

export const PRECEDENCE: Readonly<Record<BinaryOperator, number>> = {
  "||": 1,
  "&&": 2,
  "==": 3,
  "!=": 3,
  "<": 4,
  "<=": 4,
  ">": 4,
  ">=": 4,
  "+": 5,
  "-": 5,
  "*": 6,
  "/": 6,
  "%": 6,
};

export function isIdentifier(text: string): boolean {
  IDENTIFIER.lastIndex = 0;
  return IDENTIFIER.exec(text)?.[0] === text;
}
