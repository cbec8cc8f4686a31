import type { Environment } from "@purlin/plugin-kit";
import yargs from "yargs";
import parseFlags from "yargs-parser";
import { childrenOf, type Flag, flagsOf, lastWord, operationAt, usageOf } from "./tree.js";
import { suggestion, usageError } from "./usage-error.js";
import { type Value, valueOf } from "./values.js";
import { spellOut } from "./words.js";

export interface Invocation {
  readonly flags: Readonly<Record<string, Value>>;
  readonly globals: Readonly<Record<string, Value>>;
  readonly args: readonly string[];
}

const WIDEST_HELP = 120;

const PARSING = {
  "camel-case-expansion": false,
  "dot-notation": false,
  "boolean-negation": false,
  "nargs-eats-options": true,
};

/** Undefined when help is asked for. */
export function parseInvocation(command: string, words: readonly string[], env: Environment): Invocation | undefined {
  const known = flagsOf(command);
  const { flags: spelled, args, help } = spellOut(words, known);
  if (help || (command === "" && words.length === 0)) return undefined;
  checkArguments(command, args);
  // The parser of yargs by itself, since loading the rest takes longer than many commands do.
  const names = known.map(({ flag }) => flag);
  const narg = Object.fromEntries(names.map((name) => [name, 1]));
  const parsed = parseFlags(spelled, { string: names, narg, configuration: PARSING });
  const valuesOf = (flags: readonly Flag[]): Record<string, Value> =>
    Object.fromEntries(
      flags.flatMap((flag) => {
        const value = valueOf(flag, [(parsed[flag.flag] ?? []) as string[]].flat(), env);
        if (value === undefined && flag.required) throw usageError(`--${flag.flag} is missing`);
        return value === undefined ? [] : [[flag.name, value]];
      }),
    );
  const flags = valuesOf(known.filter(({ isGlobal }) => !isGlobal));
  checkCombinations(command, known, flags);
  return { flags, args, globals: valuesOf(known.filter(({ isGlobal }) => isGlobal)) };
}

function checkArguments(command: string, args: readonly string[]): void {
  const { args: declared, group } = operationAt(command);
  const parameters = declared?.split(" ") ?? [];
  const children = childrenOf(command).flatMap((child) => [lastWord(child), ...(operationAt(child).aliases ?? [])]);
  const [first] = args;
  if (first !== undefined && children.length > 0)
    throw usageError(`unknown command "${first}"${suggestion(first, children)}`);
  if (group) throw usageError(`a command is missing: ${childrenOf(command).map(lastWord).join(", ")}`);
  const missing = parameters.filter((parameter) => parameter.startsWith("<"))[args.length];
  if (missing) throw usageError(`\`${command}\` needs ${missing}`);
  // An extra argument is not quoted, since it may be the rest of a secret that has a space in it.
  if (args.length > parameters.length && !declared?.includes(".."))
    throw usageError(`\`${command}\` got too many arguments`);
}

function checkCombinations(command: string, known: readonly Flag[], values: Readonly<Record<string, Value>>): void {
  const { exclusive = [], needs = {} } = operationAt(command);
  const spell = (name: string): string => `--${known.find((flag) => flag.name === name)?.flag}`;
  for (const names of exclusive) {
    const given = names.filter((name) => values[name] && values[name] !== "default");
    if (given.length > 1) throw usageError(`${given.map(spell).join(" and ")} cannot be used together`);
  }
  for (const [name, needed] of Object.entries(needs))
    if (values[name] && !values[needed]) throw usageError(`${spell(name)} needs ${spell(needed)}`);
}

export function helpFor(command: string): Promise<string> {
  const { summary, aliases, examples = [], group } = operationAt(command);
  const help = yargs()
    .help(false)
    .version(false)
    .locale("en")
    .exitProcess(false)
    .scriptName(`purlin ${command}`.trim())
    .wrap(Math.min(process.stdout.columns || WIDEST_HELP, WIDEST_HELP))
    .usage(`${usageOf(command)}\n\n${summary}${aliases ? `\n\nAlso: ${aliases.join(", ")}` : ""}`);
  for (const child of childrenOf(command)) help.command(lastWord(child), operationAt(child).summary);
  for (const { flag, short, about, kind, choices, isGlobal } of flagsOf(command)) {
    const type = ({ toggle: "boolean", count: "number", list: "array", text: "string", duration: "string" } as const)[
      kind
    ];
    help.option(flag, { type, choices, describe: about, alias: short, group: isGlobal ? "Global flags:" : "Flags:" });
  }
  const shown = examples.length > 0 || group ? examples : [""];
  if (shown.length > 0)
    help.epilogue(["Examples:", ...shown.map((example) => `  purlin ${command} ${example}`.trimEnd())].join("\n"));
  return help.getHelp();
}
