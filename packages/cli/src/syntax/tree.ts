// The specification as a tree of commands.
import { flagOf, GLOBAL_OPTIONS, type Operation, OPERATIONS, type Option, REFUSED_COMMANDS } from "@purlin/spec";
import { getOwn } from "@purlin/model";

export interface Flag extends Option {
  /** The option's name, as a handler gets it. */
  readonly name: string;
  readonly flag: string;
  readonly isGlobal: boolean;
}

const ROOT: Operation = {
  summary: "Infrastructure as code, with Pulumi's programs, providers and state.",
  group: true,
};
const ALL: Readonly<Record<string, Operation>> = OPERATIONS;

/** Returns a command's entry in the specification. A command is named by its words, and the root by the empty string. */
export function operationAt(command: string): Operation {
  return getOwn(ALL, command) ?? ROOT;
}

export function below(command: string, word: string): string {
  return `${command} ${word}`.trim();
}

export function lastWord(command: string): string {
  return command.slice(command.lastIndexOf(" ") + 1);
}

export function wordsOf(command: string): string[] {
  return command.split(" ").filter(Boolean);
}

/** Returns a command's last word, and then its aliases. */
export function namesOf(command: string): string[] {
  return [lastWord(command), ...(operationAt(command).aliases ?? [])];
}

export function childrenOf(command: string): string[] {
  return Object.keys(ALL).filter((name) => name === below(command, lastWord(name)));
}

export function childFor(command: string, word: string): string | undefined {
  return childrenOf(command).find((child) => namesOf(child).includes(word));
}

/** The reason of the longest refused command that these words begin with. */
export function refusalOf(words: readonly string[]): readonly [command: string, reason: string] | undefined {
  for (let length = words.length; length > 0; length--) {
    const command = words.slice(0, length).join(" ");
    const reason = getOwn(REFUSED_COMMANDS, command);
    if (reason) return [command, reason];
  }
  return undefined;
}

/** Returns a command's own flags, and then the global ones. An own flag hides a global one of the same name. */
export function flagsOf(command: string): Flag[] {
  const describe = (options: Operation["options"] = {}, isGlobal: boolean): Flag[] =>
    Object.entries(options).map(([name, option]) => ({ ...option, name, flag: flagOf(name, option), isGlobal }));
  const own = describe(operationAt(command).options, false);
  return [...own, ...describe(GLOBAL_OPTIONS, true).filter(({ flag }) => !own.some((other) => other.flag === flag))];
}

/** `word` is `--flag` or `-f`. */
export function findFlag(flags: readonly Flag[], word: string): Flag | undefined {
  return flags.find(({ flag, short }) => word === `--${flag}` || (short !== undefined && word === `-${short}`));
}

export function usageOf(command: string): string {
  const { args, group } = operationAt(command);
  const subcommand = group ? "<command>" : childrenOf(command).length > 0 && !args && "[command]";
  return ["purlin", command, subcommand, args, "[flags]"].filter(Boolean).join(" ");
}
