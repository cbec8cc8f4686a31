// Reads the words of a command line as Pulumi does, where yargs alone would read them otherwise.
import { OPERATIONS, reasonAgainstFlag } from "@purlin/spec";
import { PurlinError } from "@purlin/model";
import { childFor, findFlag, type Flag, flagsOf, refusalOf } from "./tree.js";
import { suggestion, usageError } from "./usage-error.js";

const NEGATIVE_NUMBER = /^-[\d.]/;

export function isFlag(word: string): boolean {
  return /^-./.test(word) && !NEGATIVE_NUMBER.test(word);
}

/** Flags may come before and between the words of the command. */
export function findCommand(words: readonly string[]): { command: string; rest: string[] } {
  const rest: string[] = [];
  let command = "";
  let at = 0;
  for (; at < words.length && words[at] !== "--"; at++) {
    const word = words[at] ?? "";
    if (isFlag(word)) {
      rest.push(word);
      if (takesValue(command, word) && at + 1 < words.length) rest.push(words[++at] ?? "");
      continue;
    }
    const child = childFor(command, word);
    if (!child) break;
    command = child;
  }
  const refusal = refusalOf([...command.split(" ").filter(Boolean), ...words.slice(at, at + 2)]);
  if (refusal) throw new PurlinError("COMMAND_UNSUPPORTED", `\`${refusal[0]}\` ${refusal[1]}`);
  return { command, rest: [...rest, ...words.slice(at)] };
}

function takesValue(command: string, word: string): boolean {
  if (word.includes("=")) return false;
  for (const candidate of [command, ...Object.keys(OPERATIONS).filter((name) => name.startsWith(command))]) {
    const found = findFlag(flagsOf(candidate), word);
    if (found) return found.kind !== "toggle" && found.bare === undefined;
  }
  return false;
}

/** Writes each flag as `--flag=value`, so that a toggle never takes the next word, and a value may look like a flag. */
export function spellOut(
  words: readonly string[],
  flags: readonly Flag[],
): { flags: string[]; args: string[]; help: boolean } {
  const result = { flags: [] as string[], args: [] as string[], help: false };
  const pending = words.toReversed();
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    if (word === "--") result.args.push(...pending.splice(0).reverse());
    else if (word === "--help" || word === "-h") result.help = true;
    else if (!isFlag(word)) result.args.push(word);
    else {
      const [, name = "", equals, attached = ""] = /^(--[^=]*|-.)(=)?(.*)$/s.exec(word) ?? [];
      const flag = findFlag(flags, name) ?? refuse(name, flags);
      const isCluster = flag.kind === "toggle" && !equals && attached !== "";
      if (isCluster) pending.push(`-${attached}`);
      const value =
        !isCluster && (equals || attached) ? attached : flag.kind === "toggle" ? "true" : (flag.bare ?? pending.pop());
      if (value === undefined) throw usageError(`${name} needs a value`);
      result.flags.push(`--${flag.flag}=${value}`);
    }
  }
  return result;
}

function refuse(word: string, flags: readonly Flag[]): never {
  const reason = reasonAgainstFlag(word.replace(/^--/, ""));
  if (reason) throw new PurlinError("COMMAND_UNSUPPORTED", `${word} ${reason}`);
  throw usageError(
    `unknown flag: ${word}${suggestion(
      word,
      flags.map(({ flag }) => `--${flag}`),
    )}`,
  );
}
