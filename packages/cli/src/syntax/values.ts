// From the texts that were given for a flag to the value of its option.
import type { Environment } from "@purlin/plugin-kit";
import type { Flag } from "./tree.js";
import { usageError } from "./usage-error.js";

export type Value = boolean | string | number | readonly string[];

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };

/** Returns the texts that a variable gives a flag. They are checked here, so that an error names the variable. */
export function textsFromEnvironment(flag: Flag, env: Environment): string[] {
  const names = [`PULUMI_OPTION_${flag.flag.toUpperCase().replaceAll("-", "_")}`, flag.variable];
  const variable = names.find((name) => name && env[name]);
  if (!variable) return [];
  const text = env[variable] ?? "";
  const texts = flag.kind === "list" ? splitAtCommas(text) : [text];
  valueOf(flag, variable, texts);
  return texts;
}

/** Converts a flag's texts. An error calls the flag `name`. */
export function valueOf({ kind, choices, least }: Flag, name: string, texts: readonly string[]): Value {
  const text = texts.at(-1) ?? "";
  switch (kind) {
    case "list":
      return texts;
    case "count":
      return wholeNumber(name, text, least);
    case "duration":
      return seconds(name, text);
    case "toggle":
      return toggleOf(name, text);
    case "text":
      if (!choices || choices.includes(text)) return text;
      throw usageError(`${name} has to be one of ${choices.join(", ")}, and not "${text}"`);
  }
}

/** An item with a comma in it is quoted, as in CSV. */
function splitAtCommas(text: string): string[] {
  return [...text.matchAll(/"((?:[^"]|"")*)"(?=,|$)|[^,]+/g)].map(
    ([whole, quoted]) => quoted?.replaceAll('""', '"') ?? whole,
  );
}

export function toggleOf(name: string, text: string): boolean {
  if (/^(1|t|true|0|f|false)$/i.test(text)) return /^[1t]/i.test(text);
  throw usageError(`${name} has to be true or false, and not "${text}"`);
}

export function wholeNumber(name: string, text: string, least = 1): number {
  if (/^\d{1,10}$/.test(text) && Number(text) >= least && Number(text) < 2 ** 31) return Number(text);
  throw usageError(`${name} has to be a whole number from ${least} up, and not "${text}"`);
}

export function seconds(name: string, text: string): number {
  if (!/^(0|(\d+(\.\d+)?(ms|s|m|h))+)$/.test(text))
    throw usageError(`${name} has to be a duration such as 30s or 1h30m, and not "${text}"`);
  return [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce(
    (total, [, amount, unit = ""]) => total + Number(amount) * (SECONDS_PER_UNIT[unit] ?? 0),
    0,
  );
}
