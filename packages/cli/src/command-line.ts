import { resolve } from "node:path";
import { PurlinError } from "@purlin/model";
import { type Environment, processEnvironment } from "@purlin/plugin-kit";
import yargs, { type ArgumentsCamelCase, type Argv } from "yargs";
import { type Command, text, toggle } from "./command.js";
import { COMMANDS, VERSION } from "./commands/all.js";
import { reportFailure } from "./failure.js";
import type { Terminal } from "./terminal.js";
import { usageError } from "./values.js";

const GLOBAL_FLAGS = {
  cwd: text("Run as if started in this folder", "C"),
  color: { ...text("When to use colours"), choices: ["auto", "always", "never"] },
  "non-interactive": toggle("Never ask a question"),
};

interface Invocation {
  readonly command: Command;
  readonly flags: ArgumentsCamelCase;
  readonly args: readonly string[];
}

/** Gives the exit code. */
export async function runCommandLine(words: readonly string[], terminal: Terminal, version: string): Promise<number> {
  try {
    const invocation = await parse(words, terminal);
    // This one has to work even in a project that cannot be read.
    if (invocation?.command === VERSION) terminal.print(version);
    else if (invocation) return await invoke(invocation, terminal, processEnvironment());
    return 0;
  } catch (error) {
    return reportFailure(error, terminal);
  }
}

/** Undefined when help was asked for, and has been printed. */
async function parse(words: readonly string[], terminal: Terminal): Promise<Invocation | undefined> {
  let invocation: Invocation | undefined;
  // yargs lays out the help on every run, which takes longer than many commands do.
  const hidden = words.length > 0 && !words.includes("--help") && !words.includes("-h");
  const register = (parser: Argv, command: Command, path: readonly string[]): void => {
    const [word = "", ...parameters] = command.usage.split(" ");
    const fullPath = [...path, word];
    const build = (sub: Argv): void => {
      sub.usage(
        `$0 ${[...fullPath, ...(command.subcommands ? ["[command]"] : parameters)].join(" ")}\n\n${command.summary}`,
      );
      for (const [name, flag] of Object.entries(command.flags ?? {}))
        sub.option(name, { ...flag, global: false, hidden });
      for (const example of command.examples ?? []) sub.example(`$0 ${example}`, "");
      for (const subcommand of command.subcommands ?? []) register(sub, subcommand, fullPath);
      if (command.subcommands) sub.recommendCommands();
      if (command.subcommands && !command.run) sub.demandCommand(1, `\`purlin ${fullPath.join(" ")}\` needs a command`);
    };
    parser.command([word, ...(command.aliases ?? [])], command.summary, build, (flags) => {
      // Arguments are taken from the raw words, because yargs would read a value such as `-1` or `[]` as syntax.
      const args = [...flags._.slice(fullPath.length), ...((flags["--"] ?? []) as string[])].map(String);
      checkArguments(fullPath, parameters, args);
      invocation = { command, flags: lastOfEach(flags, command), args };
    });
  };

  const parser = yargs()
    .scriptName("purlin")
    .usage("$0 <command>\n\nInfrastructure as code, with Pulumi's programs, providers and state.")
    .parserConfiguration({
      "camel-case-expansion": false,
      "dot-notation": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "populate--": true,
      "greedy-arrays": false,
    })
    .options(GLOBAL_FLAGS)
    .version(false)
    .alias("help", "h")
    .locale("en")
    .wrap(Math.min(process.stdout.columns || 120, 120))
    .strictOptions()
    .recommendCommands()
    .exitProcess(false)
    .fail((message: string | null, error: Error | undefined) => {
      throw error instanceof PurlinError ? error : usageError(message ?? error?.message ?? "");
    });
  for (const command of COMMANDS) register(parser, command, []);
  const { help, _: rest } = await parser.parseAsync(
    words.length > 0 ? [...words] : ["--help"],
    {},
    (_error: unknown, _flags: unknown, output: string) => {
      if (output) terminal.print(output);
    },
  );
  if (!invocation && !help)
    throw usageError(rest.length > 0 ? `there is no command "${rest.join(" ")}"` : "a command is missing");
  return invocation;
}

function checkArguments(path: readonly string[], parameters: readonly string[], args: readonly string[]): void {
  const required = parameters.filter((parameter) => parameter.startsWith("<"));
  const usage = `\`purlin ${[...path, ...parameters].join(" ")}\``;
  if (args.length < required.length) throw usageError(`${usage} needs ${required[args.length]}`);
  // An extra argument is not quoted, since it may be the rest of a secret that has a space in it.
  if (args.length > parameters.length && !parameters.at(-1)?.includes(".."))
    throw usageError(`${usage} got too many arguments`);
}

/** A flag that takes one value and is given twice has its last one, as in Pulumi. */
function lastOfEach(flags: ArgumentsCamelCase, command: Command): ArgumentsCamelCase {
  const single = Object.entries({ ...GLOBAL_FLAGS, ...command.flags }).filter(
    ([name, flag]) => !("array" in flag) && Array.isArray(flags[name]),
  );
  return { ...flags, ...Object.fromEntries(single.map(([name]) => [name, (flags[name] as unknown[]).at(-1)])) };
}

async function invoke({ command, flags, args }: Invocation, terminal: Terminal, env: Environment): Promise<number> {
  terminal.configure({
    color: flags.color as string | undefined,
    nonInteractive: flags["non-interactive"] === true,
    env,
  });
  const automation = await import("@purlin/automation");
  const workspace = await automation.Workspace.open({
    cwd: resolve((flags.cwd as string | undefined) ?? "."),
    env,
    askPassphrase: terminal.interactive ? (purpose) => terminal.askPassphrase(purpose) : undefined,
    onNotice: (message) => terminal.warn(message),
  });
  try {
    return (await command.run?.({ terminal, workspace, automation }, flags, args)) ?? 0;
  } finally {
    await workspace.close();
  }
}
