import { printable, showValue } from "../src/display/values.js";
import { seconds, wholeNumber } from "../src/syntax/values.js";

test("durations and numbers are read strictly", () => {
  expect([seconds("--x", "1h30m"), seconds("--x", "250ms"), wholeNumber("--x", "0", 0)]).toEqual([5400, 0.25, 0]);
  for (const text of ["10", "-1s", "soon"]) expect(() => seconds("--x", text)).toThrow("--x has to be a duration");
  for (const text of ["0", "1.5", "1e3", ""])
    expect(() => wholeNumber("--x", text)).toThrow("--x has to be a whole number");
});

test("names and values cannot steer the terminal", () => {
  expect([printable("a\x1b[2Jb"), showValue({ "\x1b": ["\x9b"] })]).toEqual(["a\\x1b[2Jb", '{\\x1b: ["\\x9b"]}']);
});
