// `format` and `formatlist`.
import { BigFloat, type Value } from "@purlin/hcl";
import { convert } from "../convert.js";
import { BOOL, NUMBER, STRING } from "../types.js";
import { encodeJson, fail, listOf } from "../values.js";
import { define, type Definition, integerOf } from "./define.js";
import { graphemesOf } from "./strings.js";

const VERB = /%([-+ 0#]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)/gs;
const MAX_WIDTH = 1_000_000;
const BASES: Readonly<Record<string, number>> = { b: 2, o: 8, d: 10, x: 16, X: 16 };
const PREFIXES: Readonly<Record<string, string>> = { b: "0b", o: "0", x: "0x", X: "0X" };

interface Verb {
  readonly letter: string;
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
}

function format(template: string, ...args: Value[]): string {
  let next = 0;
  let used = 0;
  const text = template.replace(
    VERB,
    (whole, flags: string, width: string, precision: string | undefined, place: string | undefined, letter: string) => {
      if (whole === "%%") return "%";
      if (place !== undefined) next = Number(place) - 1;
      const value = args[next++];
      used = Math.max(used, next);
      if (value === undefined) return fail("there are too few arguments");
      if (Number(width) > MAX_WIDTH || Number(precision) > MAX_WIDTH) fail("a width or a precision is too large");
      const verb = { letter, flags, width: Number(width), precision: precision === undefined ? undefined : +precision };
      return formatOne(value, verb);
    },
  );
  return used < args.length ? fail("there are too many arguments") : text;
}

function formatOne(value: Value, verb: Verb): string {
  const { letter, flags, precision } = verb;
  if (letter === "v") {
    if (flags.includes("#")) return padded(encodeJson(value), verb);
    if (value instanceof BigFloat) return padded(signOf(value, "") + general(magnitude(value), undefined), verb);
    return padded(typeof value === "string" ? value : encodeJson(value), verb);
  }
  if (value === null) return fail("only %v takes null");
  if (letter === "t") return encodeJson(convert(value, BOOL));
  if (letter === "s" || letter === "q") {
    const whole = convert(value, STRING) as string;
    const text = precision ? graphemesOf(whole).slice(0, precision).join("") : whole;
    return padded(letter === "q" ? encodeJson(text) : text, verb);
  }
  if (!/^[bodxXeEfgG]$/.test(letter)) return fail("the format has a verb that does not exist");
  const number = convert(value, NUMBER) as BigFloat;
  const base = BASES[letter];
  const size = magnitude(number);
  const digits = base
    ? integerOf(size)
        .toString(base)
        .padStart(precision ?? 0, "0")
    : real(size, verb);
  const lead = signOf(number, flags) + (flags.includes("#") ? (PREFIXES[letter] ?? "") : "");
  const isFilled = flags.includes("0") && !flags.includes("-") && (!base || precision === undefined);
  const text =
    lead +
    (/[XEG]/.test(letter) ? digits.toUpperCase() : digits).padStart(isFilled ? verb.width - lead.length : 0, "0");
  return flags.includes("-") ? text.padEnd(verb.width) : text.padStart(verb.width);
}

function padded(text: string, { flags, width }: Verb): string {
  const padding = (flags.includes("0") ? "0" : " ").repeat(width && Math.max(0, width - graphemesOf(text).length));
  return flags.includes("-") ? text + padding : padding + text;
}

function signOf({ numerator }: BigFloat, flags: string): string {
  return numerator < 0n ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function magnitude(number: BigFloat): BigFloat {
  return number.numerator < 0n ? number.negated() : number;
}

function real(size: BigFloat, { letter, precision }: Verb): string {
  if (letter === "g" || letter === "G") return general(size, precision === 0 ? 1 : precision);
  const places = precision ?? 6;
  if (letter !== "f") return scientific(significant(size, places + 1));
  const digits = String(scaled(size, places)).padStart(places + 1, "0");
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** Multiplies by `10 ** places` and rounds to an integer. A tie goes to the even one. */
function scaled({ numerator, denominator }: BigFloat, places: number): bigint {
  const power = 10n ** BigInt(Math.abs(places));
  const top = places > 0 ? numerator * power : numerator;
  const bottom = places > 0 ? denominator : denominator * power;
  const whole = top / bottom;
  const twiceRest = 2n * (top % bottom);
  return twiceRest > bottom || (twiceRest === bottom && whole % 2n === 1n) ? whole + 1n : whole;
}

interface Digits {
  readonly digits: string;
  /** The power of ten of the first digit. */
  readonly exponent: number;
}

/** Returns `count` significant digits or, without `count`, the fewest that identify the number. */
function significant(size: BigFloat, count: number | undefined): Digits {
  const [whole = "", fraction = ""] = size.toString().split(".");
  const first = (whole + fraction).search(/[1-9]/);
  if (first < 0) return { digits: "0".repeat(count ?? 1), exponent: 0 };
  const exponent = whole.length - 1 - first;
  if (count === undefined) return { digits: (whole + fraction).slice(first).replace(/0+$/, ""), exponent };
  const digits = String(scaled(size, count - 1 - exponent));
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

function scientific({ digits, exponent }: Digits): string {
  const fraction = digits.length > 1 ? `.${digits.slice(1)}` : "";
  return `${digits.charAt(0)}${fraction}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

function general(size: BigFloat, precision: number | undefined): string {
  const { digits: all, exponent } = significant(size, precision);
  const digits = all.replace(/(?<=.)0+$/, "");
  if (exponent < -4 || exponent >= (precision ?? 6)) return scientific({ digits, exponent });
  if (exponent < 0) return `0.${"0".repeat(-exponent - 1)}${digits}`;
  const fraction = digits.slice(exponent + 1);
  return digits.slice(0, exponent + 1).padEnd(exponent + 1, "0") + (fraction && `.${fraction}`);
}

function formatList(template: string, ...args: Value[]): Value {
  const [length = 1, other] = new Set(args.filter((value) => Array.isArray(value)).map((list) => list.length));
  if (other !== undefined) fail("the lists differ in length");
  const row = (at: number): Value[] => args.map((value) => (Array.isArray(value) ? (value[at] ?? null) : value));
  return listOf(
    Array.from({ length }, (_, at) => format(template, ...row(at))),
    STRING,
  );
}

export const FORMATS: readonly Definition[] = [
  define("format(format: string, ...values: any?): string", format),
  define("formatlist(format: string, ...values: any?): list(string)", formatList),
];
