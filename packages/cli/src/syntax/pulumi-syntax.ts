// Rewrites Pulumi's flag syntax into words that yargs can read in only one way. By itself, yargs would take the word
// after `--refresh` for its value, refuse a value that starts with a dash, and split `-sdev` into four flags.
import { PurlinError } from "@purlin/model";
import { OPERATIONS, reasonAgainstFlag } from "@purlin/spec";
import {
  childFor,
  childrenOf,
  findFlag,
  type Flag,
  flagsOf,
  namesOf,
  operationAt,
  refusalOf,
  wordsOf,
} from "./tree.js";
import { suggestion, usageError } from "./usage-error.js";

/** A command line, split into its command and all other words. */
export interface CommandLine {
  readonly command: string;
  readonly rest: readonly string[];
  /** The word that stands where a subcommand has to, and is none. */
  readonly unknownCommand?: string | undefined;
}

export interface Arguments {
  /** The texts that were given for each flag, in order. */
  readonly given: ReadonlyMap<Flag, readonly string[]>;
  readonly positionals: readonly string[];
  readonly wantsHelp: boolean;
}

/** A flag's name, an `=` if there is one, and what is attached. */
const FLAG_PARTS = /^(--[^=]*|-.)(=)?(.*)$/s;

/** A negative number is a value. */
function isFlag(word: string): boolean {
  return /^-./.test(word) && !/^-[\d.]/.test(word);
}

function isHelp(word: string): boolean {
  return word === "--help" || word === "-h";
}

/** Finds the words of the command. Flags may come before and between them. */
export function findCommand(words: readonly string[]): CommandLine {
  const flags: string[] = [];
  let command = "";
  let knowsEachFlag = true;
  let at = 0;
  for (; at < words.length && words[at] !== "--"; at++) {
    const word = words[at] ?? "";
    if (!isFlag(word)) {
      const child = childFor(command, word);
      if (!child) break;
      command = child;
      continue;
    }
    const [, name = ""] = FLAG_PARTS.exec(word) ?? [];
    const flag = findFlagBelow(command, name);
    const takesNextWord = word === name && flag && flag.kind !== "toggle" && flag.bare === undefined;
    knowsEachFlag &&= flag !== undefined || isHelp(word);
    flags.push(...words.slice(at, takesNextWord ? ++at + 1 : at + 1));
  }
  const refusal = refusalOf([...wordsOf(command), ...words.slice(at, at + 2)]);
  if (refusal) throw new PurlinError("COMMAND_UNSUPPORTED", `\`${refusal[0]}\` ${refusal[1]}`);
  // After a mistyped flag the word may be that flag's value, and a secret.
  const isMistyped =
    knowsEachFlag && words[at] !== "--" && childrenOf(command).length > 0 && !operationAt(command).args;
  return { command, rest: [...flags, ...words.slice(at)], unknownCommand: isMistyped ? words[at] : undefined };
}

/** A flag that comes before its command may belong to any command below the one found so far. */
function findFlagBelow(command: string, name: string): Flag | undefined {
  for (const candidate of [command, ...Object.keys(OPERATIONS).filter((other) => other.startsWith(command))]) {
    const found = findFlag(flagsOf(candidate), name);
    if (found) return found;
  }
  return undefined;
}

/** Gives each flag its text. It reads `-v=9`, `-v9`, `-v 9`, `-yf`, `--refresh` and `--refresh=false`. */
export function readArguments({ command, rest, unknownCommand }: CommandLine, flags: readonly Flag[]): Arguments {
  if (unknownCommand !== undefined) {
    const known = childrenOf(command).flatMap(namesOf);
    throw usageError(`unknown command "${unknownCommand}"${suggestion(unknownCommand, known)}`);
  }
  const given = new Map<Flag, string[]>();
  const positionals: string[] = [];
  let wantsHelp = false;
  const pending = rest.toReversed();
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    if (word === "--") positionals.push(...pending.splice(0).reverse());
    else if (isHelp(word)) wantsHelp = true;
    else if (!isFlag(word)) positionals.push(word);
    else {
      const [, name = "", equals, attached = ""] = FLAG_PARTS.exec(word) ?? [];
      const flag = findFlag(flags, name) ?? refuse(name, flags);
      const isCluster = flag.kind === "toggle" && !equals && attached !== "";
      if (isCluster) pending.push(`-${attached}`);
      const hasText = !isCluster && (equals || attached);
      const text = hasText ? attached : flag.kind === "toggle" ? "true" : (flag.bare ?? pending.pop());
      if (text === undefined) throw usageError(`${name} needs a value`);
      given
        .set(flag, given.get(flag) ?? [])
        .get(flag)
        ?.push(text);
    }
  }
  return { given, positionals, wantsHelp };
}

function refuse(name: string, flags: readonly Flag[]): never {
  const reason = reasonAgainstFlag(name.replace(/^--/, ""));
  if (reason) throw new PurlinError("COMMAND_UNSUPPORTED", `${name} ${reason}`);
  const known = flags.map(({ flag }) => `--${flag}`);
  throw usageError(`unknown flag: ${name}${suggestion(name, known)}`);
}
