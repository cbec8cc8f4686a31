// How tightly Python's operators bind.
export const [LOOSEST, OR, NOT, COMPARISON, SUM, UNARY, ATOM] = [0, 2, 4, 5, 6, 8, 9];
export const LEVELS = {
  "||": 2,
  "&&": 3,
  "==": 5,
  "!=": 5,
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
