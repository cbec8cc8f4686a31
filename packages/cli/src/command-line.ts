import { statSync } from "node:fs";
import { resolve } from "node:path";
import { getOwn, PurlinError } from "@purlin/model";
import { processEnvironment } from "@purlin/plugin-kit";
import type { Basics, Globals, Session } from "./command.js";
import { STANDALONE } from "./commands/standalone.js";
import { withDiagnosis } from "./diagnosis/settings.js";
import { reportFailure } from "./failure.js";
import { COMPLETE, completions } from "./syntax/completion.js";
import { helpFor, type Invocation, parseInvocation } from "./syntax/parse.js";
import { findCommand } from "./syntax/words.js";
import type { Terminal } from "./terminal.js";

/** The flags have been checked against the same specification that types each handler. */
type Table<S> = Readonly<
  Record<string, (session: S, flags: never, args: readonly string[]) => Promise<number | void> | number | void>
>;

/** Gives the exit code. */
export async function runCommandLine(
  words: readonly string[],
  terminal: Terminal,
  self: Basics["self"],
): Promise<number> {
  let command = "";
  // The journal is durable at every moment, so a sudden end loses nothing.
  process.on("uncaughtException", (error) => process.exit(reportFailure(error, terminal, command, self.version)));
  try {
    if (words[0] === COMPLETE) return (terminal.print(completions(words.slice(1)).join("\n")), 0);
    const env = processEnvironment();
    const found = findCommand(words);
    command = found.command;
    const invocation = parseInvocation(command, found.rest, env);
    if (!invocation) return (terminal.print(await helpFor(command)), 0);
    const globals: Globals = invocation.globals;
    terminal.configure(globals, env);
    const basics = { terminal, globals, env, self, cwd: workingDirectory(globals) };
    return (await withDiagnosis(basics, (observed) => invoke(command, invocation, { ...basics, env: observed }))) ?? 0;
  } catch (error) {
    return reportFailure(error, terminal, command, self.version);
  }
}

function workingDirectory({ cwd = "." }: Globals): string {
  if (statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) return resolve(cwd);
  throw new PurlinError("FILE_UNREADABLE", `--cwd names ${cwd}, which is not a folder`);
}

async function invoke(command: string, { flags, args }: Invocation, basics: Basics): Promise<number | void> {
  // These have to work even in a project that cannot be read.
  const standalone = getOwn<Table<Basics>[string]>(STANDALONE, command);
  if (standalone) return standalone(basics, flags as never, args);
  const { terminal, cwd, env, globals } = basics;
  const [automation, { HANDLERS }] = await Promise.all([import("@purlin/automation"), import("./commands/all.js")]);
  const options = {
    cwd,
    env,
    disableIntegrityChecking: globals.disableIntegrityChecking,
    askPassphrase: terminal.interactive ? (purpose: "new" | "unlock") => terminal.askPassphrase(purpose) : undefined,
    onNotice: (message: string) => terminal.warn(message),
  };
  const handler = getOwn<Table<Session>[string]>(HANDLERS, command);
  return automation.Workspace.use(options, (workspace) => {
    const { telemetry } = workspace.context;
    // The log is written to Node's own stream.
    if (telemetry) terminal.stderr.open();
    const run = async (): Promise<number | void> =>
      handler?.({ ...basics, workspace, automation }, flags as never, args);
    telemetry?.log(1, `purlin ${command}, version ${basics.self.version}, on Node ${process.version}`);
    return telemetry ? telemetry.span(`purlin ${command}`, undefined, run) : run();
  });
}
