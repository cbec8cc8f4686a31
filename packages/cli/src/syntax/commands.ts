// The yargs commands, built from the specification.
import type { Environment } from "@purlin/plugin-kit";
import yargs, { type Argv, type CommandModule, type Options } from "yargs";
import { type CommandLine, readArguments } from "./pulumi-syntax.js";
import { childrenOf, type Flag, flagsOf, lastWord, namesOf, operationAt, usageOf, wordsOf } from "./tree.js";
import { usageError } from "./usage-error.js";
import { textsFromEnvironment, toggleOf, type Value, valueOf } from "./values.js";

/** A command with checked flags, by the names of their options. */
export interface Invocation {
  readonly command: string;
  readonly flags: Readonly<Record<string, Value>>;
  readonly globals: Readonly<Record<string, Value>>;
  readonly args: readonly string[];
}

export interface Actions<T> {
  run(invocation: Invocation): T;
  showHelp(text: string): T;
}

/** Without `run`, the commands are built only to be described. */
type Run = ((invocation: Invocation) => void) | undefined;

const WIDEST_HELP = 120;

/** Users' values stay the text that they typed. */
const PARSING = {
  "boolean-negation": false,
  "camel-case-expansion": false,
  "dot-notation": false,
  "nargs-eats-options": true,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "populate--": true,
};

const MESSAGES = {
  "Invalid values:": "a flag has a wrong value:",
  "Argument: %s, Given: %s, Choices: %s": "--%s is %s, and has to be one of %s",
  "Missing required argument: %s": { one: "--%s is missing", other: "these flags are missing: %s" },
};

/** With `nargs`, yargs keeps the quotes around a value. A list is a flag that is repeated, and takes one value each time. */
const TYPES: Readonly<Record<Flag["kind"], Options>> = {
  toggle: { boolean: true },
  text: { string: true, nargs: 1 },
  list: { string: true, nargs: 1 },
  duration: { string: true, nargs: 1 },
  count: { string: true, number: true, nargs: 1 },
};

/** Checks a command line, and calls the action that it asks for. */
export async function dispatch<T>(line: CommandLine, env: Environment, actions: Actions<T>): Promise<Awaited<T>> {
  const { command, rest } = line;
  const flags = flagsOf(command);
  const { given, positionals, wantsHelp } = readArguments(line, flags);
  if (wantsHelp || (command === "" && rest.length === 0)) return await actions.showHelp(await helpFor(command));
  const spelled = flags.flatMap((flag) => spellOut(flag, given.get(flag) ?? textsFromEnvironment(flag, env)));
  return await new Promise<T>((resolve) => {
    const words = [...wordsOf(command), ...spelled, "--", ...positionals];
    program(words, (invocation) => resolve(actions.run(invocation))).parseSync();
  });
}

export function helpFor(command: string): Promise<string> {
  return program(wordsOf(command), undefined)
    .wrap(Math.min(process.stdout.columns || WIDEST_HELP, WIDEST_HELP))
    .getHelp();
}

/** A flag that takes one value and is given twice has its last one, as in Pulumi. */
function spellOut({ flag, kind }: Flag, texts: readonly string[]): string[] {
  const kept = kind === "list" ? texts : texts.slice(-1);
  return kept.map((text) => `--${flag}=${kind === "toggle" ? toggleOf(`--${flag}`, text) : text}`);
}

function program(words: readonly string[], run: Run): Argv {
  const root = yargs(words)
    .scriptName("purlin")
    .parserConfiguration(PARSING)
    .locale("en")
    .updateStrings(MESSAGES as unknown as Record<string, string>)
    .help(false)
    .version(false)
    .exitProcess(false)
    .fail((message, error: Error | undefined) => {
      throw error ?? usageError(message);
    });
  return declare(root, "", run);
}

function commandModule(command: string, run: Run): CommandModule {
  return {
    command: namesOf(command),
    describe: run ? false : operationAt(command).summary,
    builder: (parser) => declare(parser, command, run),
    handler: (argv) => run?.(invocationOf(command, argv)),
  };
}

/** Yargs lays out a command's help whenever it runs the command, so flags are hidden unless help is asked for. */
function declare(parser: Argv, command: string, run: Run): Argv {
  parser.command(childrenOf(command).map((child) => commandModule(child, run)));
  for (const { flag, short, about, kind, choices, required, isGlobal } of flagsOf(command)) {
    parser.option(flag, {
      ...TYPES[kind],
      alias: short,
      choices,
      demandOption: required,
      describe: kind === "list" ? `${about}. May be repeated` : about,
      group: run ? undefined : isGlobal ? "Global flags:" : "Flags:",
      hidden: run !== undefined,
      global: false,
    });
  }
  return run ? demandArguments(parser, command) : describe(parser, command);
}

/** Positionals are only counted. Yargs would parse named ones again, as if they were flags. */
function demandArguments(parser: Argv, command: string): Argv {
  const { args = "", group } = operationAt(command);
  const missingCommand = `a command is missing: ${childrenOf(command).map(lastWord).join(", ")}`;
  if (group) return parser.demandCommand(1, 0, missingCommand, missingCommand);
  const all = args.split(" ").filter(Boolean);
  const required = all.filter((name) => name.startsWith("<"));
  return parser.demandCommand(
    required.length,
    args.includes("..") ? Infinity : all.length,
    `\`${command}\` needs ${required.join(" ")}`,
    // An extra argument is not quoted, since it may be the rest of a secret that has a space in it.
    `\`${command}\` got too many arguments`,
  );
}

function describe(parser: Argv, command: string): Argv {
  const { summary, aliases, examples = [], group } = operationAt(command);
  parser.usage(`${usageOf(command)}\n\n${summary}${aliases ? `\n\nAlso: ${aliases.join(", ")}` : ""}`);
  if (group) return parser;
  const lines = (examples.length > 0 ? examples : [""]).map((example) => `  purlin ${command} ${example}`.trimEnd());
  return parser.epilogue(["Examples:", ...lines].join("\n"));
}

function invocationOf(command: string, argv: Readonly<Record<string, unknown>>): Invocation {
  const given = flagsOf(command).filter(({ flag }) => argv[flag] !== undefined);
  const valuesOf = (flags: readonly Flag[]): Record<string, Value> =>
    Object.fromEntries(
      flags.map((flag) => [flag.name, valueOf(flag, `--${flag.flag}`, [argv[flag.flag]].flat().map(String))]),
    );
  const flags = valuesOf(given.filter(({ isGlobal }) => !isGlobal));
  checkCombinations(command, flags);
  return {
    command,
    flags,
    globals: valuesOf(given.filter(({ isGlobal }) => isGlobal)),
    args: (argv["--"] ?? []) as string[],
  };
}

/** `conflicts` and `implies` of yargs would count `--json=false` and `--output=default` as given. */
function checkCombinations(command: string, values: Readonly<Record<string, Value>>): void {
  const { exclusive = [], needs = {} } = operationAt(command);
  const spell = (name: string): string => `--${flagsOf(command).find((flag) => flag.name === name)?.flag}`;
  for (const names of exclusive) {
    const given = names.filter((name) => values[name] && values[name] !== "default");
    if (given.length > 1) throw usageError(`${given.map(spell).join(" and ")} cannot be used together`);
  }
  for (const [name, needed] of Object.entries(needs))
    if (values[name] && !values[needed]) throw usageError(`${spell(name)} needs ${spell(needed)}`);
}
