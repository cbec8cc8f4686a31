// The precedence of Python's operators. A higher level binds more tightly.
export const LOOSEST = 0;
export const OR = 2;
export const NOT = 4;
export const COMPARISON = 5;
export const SUM = 6;
export const UNARY = 8;
export const ATOM = 9;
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
