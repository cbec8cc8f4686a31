import { BigFloat, type Value } from "@purlin/hcl";
import { convert } from "../convert.js";
import { NUMBER } from "../types.js";
import { fail, listOf, numberOf } from "../values.js";
import { define, type Definition, sequenceOf, withoutNulls } from "./define.js";

const MAX_RANGE_LENGTH = 1024;
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const ZERO = BigFloat.of(0);

function floor({ numerator, denominator }: BigFloat): BigFloat {
  return BigFloat.of(numerator / denominator - (numerator % denominator < 0n ? 1n : 0n));
}

function extreme(sign: number): (...numbers: BigFloat[]) => BigFloat {
  return (...numbers) =>
    numbers.length > 0 ? numbers.reduce((a, b) => (b.compare(a) === sign ? b : a)) : fail("a number is needed");
}

function parseInteger(text: Value, base: number): BigFloat {
  if (typeof text !== "string") return fail("a string is needed");
  if (base < 2 || base > DIGITS.length) fail(`the base has to be between 2 and ${DIGITS.length}`);
  const digits = [...(base <= 36 ? text.toLowerCase() : text).replace(/^[+-]/, "")].map((it) => DIGITS.indexOf(it));
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base))
    fail("this is not a number in that base");
  const size = digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
  return BigFloat.of(text.startsWith("-") ? -size : size);
}

function range(...given: BigFloat[]): Value {
  const [start, limit, stride] = given.length === 1 ? [ZERO, ...given] : given;
  if (!start || !limit || given.length > 3) return fail("one, two or three numbers are needed");
  const step = stride ?? BigFloat.of(limit.compare(start) < 0 ? -1 : 1);
  const direction = step.compare(ZERO);
  if (direction === 0 || limit.compare(start) === -direction) fail("the step does not lead to the limit");
  const numbers: BigFloat[] = [];
  for (let next = start; limit.compare(next) === direction; next = next.plus(step))
    if (numbers.push(next) > MAX_RANGE_LENGTH) fail(`a range has at most ${MAX_RANGE_LENGTH} numbers`);
  return listOf(numbers, NUMBER);
}

export const NUMBERS: readonly Definition[] = [
  define("abs(number: number): number", (number: BigFloat) => (number.numerator < 0n ? number.negated() : number)),
  define("ceil(number: number): number", (number: BigFloat) => floor(number.negated()).negated()),
  define("floor(number: number): number", floor),
  define("log(number: number, base: number): number", (number: BigFloat, base: BigFloat) =>
    numberOf(Math.log(number.toNumber()) / Math.log(base.toNumber())),
  ),
  define("max(...numbers: number): number", extreme(1)),
  define("min(...numbers: number): number", extreme(-1)),
  define("parseint(text: any, base: int): number", parseInteger),
  define("pow(number: number, power: number): number", (number: BigFloat, power: BigFloat) =>
    numberOf(number.toNumber() ** power.toNumber()),
  ),
  define("range(...limits: number): list(number)", range),
  define("signum(number: int): number", (number: number) => BigFloat.of(Math.sign(number))),
  define("sum(list: any): number", (list: Value) => {
    const numbers = withoutNulls(sequenceOf(list).map((item) => convert(item, NUMBER) as BigFloat | null));
    return numbers.length > 0 ? numbers.reduce((a, b) => a.plus(b)) : fail("the list is empty");
  }),
];
