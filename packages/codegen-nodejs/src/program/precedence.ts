// The precedence of TypeScript's operators. A higher level binds more tightly.
export const LOOSEST = 0;
export const CAST = 5;
export const UNARY = 8;
export const ATOM = 9;
export const LEVELS = {
  "||": 2,
  "&&": 3,
  "==": 4,
  "!=": 4,
  "<": 5,
  "<=": 5,
  ">": 5,
  ">=": 5,
  "+": 6,
  "-": 6,
  "*": 7,
  "/": 7,
  "%": 7,
};
