import { statSync } from "node:fs";
import { resolve } from "node:path";
import { getOwn, PurlinError } from "@purlin/model";
import type { Basics, Globals, Session } from "./command.js";
import { STANDALONE } from "./commands/standalone.js";
import { withDiagnosis } from "./diagnosis/settings.js";
import { reportFailure } from "./failure.js";
import { dispatch, type Invocation } from "./syntax/commands.js";
import { COMPLETE, completions } from "./syntax/completion.js";
import { findCommand } from "./syntax/pulumi-syntax.js";

/** The flags have been checked against the same specification that types each handler. */
type Table<S> = Readonly<
  Record<string, (session: S, flags: never, args: readonly string[]) => Promise<number | void> | number | void>
>;

/** What a command line runs in. */
export type Surroundings = Omit<Basics, "globals">;

/** Runs a command line, and returns its exit code. `onCommand` is told the command as soon as that is known. */
export async function runCommandLine(
  words: readonly string[],
  surroundings: Surroundings,
  onCommand?: (command: string) => void,
): Promise<number> {
  const { terminal, env, self } = surroundings;
  let command = "";
  try {
    if (words[0] === COMPLETE) {
      terminal.print(completions(words.slice(1)).join("\n"));
      return 0;
    }
    const line = findCommand(words);
    command = line.command;
    onCommand?.(command);
    const code = await dispatch<Promise<number | void> | void>(line, env, {
      run: (invocation) => run(invocation, surroundings),
      showHelp: (text) => terminal.print(text),
    });
    return code ?? 0;
  } catch (error) {
    return reportFailure(error, terminal, command, self.version);
  }
}

/** Applies the global flags, and runs the command. */
async function run(invocation: Invocation, surroundings: Surroundings): Promise<number | void> {
  const globals: Globals = invocation.globals;
  await surroundings.terminal.configure(globals, surroundings.env);
  const cwd = resolve(surroundings.cwd, globals.cwd ?? ".");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new PurlinError("FILE_UNREADABLE", `--cwd names ${globals.cwd ?? cwd}, which is not a folder`);
  const basics = { ...surroundings, globals, cwd };
  return withDiagnosis(basics, (env) => callHandler(invocation, { ...basics, env }));
}

async function callHandler({ command, flags, args }: Invocation, basics: Basics): Promise<number | void> {
  // These have to work even in a project that cannot be read.
  const standalone = getOwn<Table<Basics>[string]>(STANDALONE, command);
  if (standalone) return standalone(basics, flags as never, args);
  const { terminal, cwd, env, globals } = basics;
  const [automation, { HANDLERS }] = await Promise.all([import("@purlin/automation"), import("./commands/all.js")]);
  const options = {
    cwd,
    env,
    disableIntegrityChecking: globals.disableIntegrityChecking,
    askPassphrase: terminal.interactive ? terminal.askPassphrase.bind(terminal) : undefined,
    onNotice: (message: string) => terminal.warn(message),
  };
  const handler = getOwn<Table<Session>[string]>(HANDLERS, command);
  return automation.Workspace.use(options, (workspace) => {
    const { telemetry } = workspace.context;
    // The log is written to stderr too, and a closed pipe must not end the process.
    if (telemetry) terminal.stderr.open();
    const handle = async (): Promise<number | void> =>
      handler?.({ ...basics, workspace, automation }, flags as never, args);
    telemetry?.log(1, `purlin ${command}, version ${basics.self.version}, on Node ${process.version}`);
    return telemetry ? telemetry.span(`purlin ${command}`, undefined, handle) : handle();
  });
}
