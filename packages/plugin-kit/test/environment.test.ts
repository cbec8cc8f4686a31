import { positiveNumber } from "../src/environment.js";

test("a limit is its variable's number, or the default where that is unset or empty", () => {
  expect([{ LIMIT: "0.5" }, { LIMIT: "" }, {}].map((env) => positiveNumber(env, "LIMIT", 9))).toEqual([0.5, 9, 9]);
});

test.each(["5m", "0", "-1", "Infinity", "3000000"])("the limit %s is refused", (text) => {
  expect(() => positiveNumber({ LIMIT: text }, "LIMIT", 9)).toThrow(`LIMIT is "${text}", and not a number above 0`);
});
