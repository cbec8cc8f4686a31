// Values of flags and arguments.
import { PurlinError } from "@purlin/model";

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

export function usageError(message: string): PurlinError {
  return new PurlinError("USAGE", message, { hint: "Add --help to see the commands and flags." });
}

export function wholeNumber(name: string, text: string, least?: number): number;
export function wholeNumber(name: string, text: string | undefined, least?: number): number | undefined;
export function wholeNumber(name: string, text: string | undefined, least = 1): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,10}$/.test(text) && Number(text) >= least && Number(text) < 2 ** 31) return Number(text);
  throw usageError(`${name} has to be a whole number from ${least} up, and not "${text}"`);
}

export function seconds(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^(0|(\d+(\.\d+)?(ms|s|m|h))+)$/.test(text))
    throw usageError(`${name} has to be a duration such as 30s or 1h30m, and not "${text}"`);
  return [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce(
    (total, [, amount, unit = ""]) => total + Number(amount) * (SECONDS_PER_UNIT[unit] ?? 0),
    0,
  );
}

export function assertAtMostOne(flags: Readonly<Record<string, unknown>>, ...names: readonly string[]): void {
  const given = names.filter((name) => flags[name]);
  if (given.length > 1) throw usageError(`${given.map((name) => `--${name}`).join(" and ")} cannot be used together`);
}
