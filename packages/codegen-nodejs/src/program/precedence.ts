// How tightly TypeScript's operators bind.
export const [LOOSEST, CAST, UNARY, ATOM] = [0, 5, 8, 9];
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
