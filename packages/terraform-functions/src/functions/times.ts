import { BigFloat } from "@purlin/hcl";
import { fail } from "../values.js";
import { type Context, define, type Definition, impure } from "./define.js";

const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;
const DURATION_PART = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|us|µs|μs|ms|s|m|h)/g;
const SECOND = 1_000_000_000n;
const UNITS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: 3600n * SECOND,
};

interface Time {
  /** The local date and time, stored as if it were UTC, without the fraction of a second. */
  readonly clock: Date;
  readonly nanoseconds: bigint;
  /** `Z`, or like `+01:00`. */
  readonly zone: string;
}

function parseTime(text: string): Time {
  const [, shown = "", fraction = "", zone = ""] = RFC_3339.exec(text) ?? [];
  const clock = new Date(`${shown}Z`);
  if (Number.isNaN(clock.getTime()) || !clock.toISOString().startsWith(shown))
    fail("a time like 2030-01-31T12:00:00Z is needed");
  return { clock, nanoseconds: BigInt(fraction.slice(0, 9).padEnd(9, "0")), zone: zone.replace(/[+-]00:00/, "Z") };
}

function printTime(clock: Date, zone = "Z"): string {
  return clock.toISOString().replace(/\.\d+Z$/, zone);
}

function instantOf(text: string): bigint {
  const { clock, nanoseconds, zone } = parseTime(text);
  return BigInt(Date.parse(printTime(clock, zone)) / 1000) * SECOND + nanoseconds;
}

function parseDuration(text: string): bigint {
  const parts = text.replace(/^[+-]/, "");
  if (parts !== "0" && (parts === "" || parts.replace(DURATION_PART, "") !== ""))
    fail("a duration like 1h30m is needed");
  let total = 0n;
  for (const [, whole = "", fraction = "", unit = ""] of parts.matchAll(DURATION_PART))
    total += (BigInt(whole + fraction) * (UNITS[unit] ?? 1000n)) / 10n ** BigInt(fraction.length);
  if (total >= 2n ** 63n) fail("the duration is too long");
  return text.startsWith("-") ? -total : total;
}

function addTime(text: string, duration: string): string {
  const { clock, nanoseconds, zone } = parseTime(text);
  const shift = nanoseconds + parseDuration(duration);
  const seconds = shift / SECOND - (shift % SECOND < 0n ? 1n : 0n);
  return printTime(new Date(clock.getTime() + Number(seconds) * 1000), zone);
}

function formatDate(format: string, text: string): string {
  const { clock, zone } = parseTime(text);
  const named = (options: Intl.DateTimeFormatOptions): string[] => {
    const name = clock.toLocaleString("en-US", { ...options, timeZone: "UTC" });
    return [name.slice(0, 3), name];
  };
  const numbered = (value: number): string[] => [String(value), String(value).padStart(2, "0")];
  const year = clock.toISOString().slice(0, 4);
  const half = clock.getUTCHours() < 12 ? "am" : "pm";
  const offset = zone === "Z" ? "+00:00" : zone;
  const compact = offset.replace(":", "");
  // The text of each field, by its letter and then by how often the letter is repeated.
  const fields: Readonly<Record<string, readonly (string | undefined)[]>> = {
    Y: [undefined, year.slice(2), undefined, year],
    M: [...numbered(clock.getUTCMonth() + 1), ...named({ month: "long" })],
    D: numbered(clock.getUTCDate()),
    E: [undefined, undefined, ...named({ weekday: "long" })],
    h: numbered(clock.getUTCHours()),
    H: numbered(clock.getUTCHours() % 12 || 12),
    A: [undefined, half.toUpperCase()],
    a: [undefined, half],
    m: numbered(clock.getUTCMinutes()),
    s: numbered(clock.getUTCSeconds()),
    Z: [zone, undefined, zone === "Z" ? "UTC" : compact, compact, offset],
  };
  return format.replace(/''|'(?:[^']|'')*'|'|([A-Za-z])\1*/g, (part, letter?: string) => {
    if (letter) return fields[letter]?.[part.length - 1] ?? fail("the format has a field that does not exist");
    if (part === "'") fail("a quote in the format is not closed");
    return part === "''" ? "'" : part.slice(1, -1).replaceAll("''", "'");
  });
}

export const TIMES: readonly Definition[] = [
  define("formatdate(format: string, time: string): string", formatDate),
  impure(
    define("plantimestamp(): string", function (this: Context) {
      return printTime(this.started);
    }),
  ),
  define("timeadd(time: string, duration: string): string", addTime),
  define("timecmp(first: string, second: string): number", (first: string, second: string) =>
    BigFloat.of(Math.sign(Number(instantOf(first) - instantOf(second)))),
  ),
  impure(define("timestamp(): string", () => printTime(new Date()))),
];
