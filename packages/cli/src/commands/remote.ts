// `up`, `preview`, `refresh` and `destroy` with `--remote`.
import { getOwn, mapValues } from "@purlin/model";
import { type FlagsOf, flagOf, OPERATIONS, type Option, remoteName } from "@purlin/spec";
import type { Session } from "../command.js";
import { startRun } from "../runs/follow.js";
import { requestFrom } from "../runs/request.js";
import { RunRoutes } from "../runs/routes.js";
import { usageError } from "../syntax/usage-error.js";

type Command = "up" | "preview" | "refresh" | "destroy";

/** The other flags that a remote run honours. */
const HONOURED = /^(remote.*|stack|yes|skipPreview|suppressStreamLogs|suppressPermalink|eventLog|execKind)$/;

export async function runRemotely(
  session: Session,
  command: Command,
  flags: Omit<FlagsOf<"up">, "output">,
  args: readonly string[],
): Promise<void> {
  const { terminal } = session;
  const options: Readonly<Record<string, Option>> = OPERATIONS[command].options;
  for (const [name, option] of Object.entries(options)) {
    const value = getOwn<unknown>(flags, name) ?? false;
    if (value !== false && value !== "default" && !HONOURED.test(name))
      throw usageError(`--${flagOf(name, option)} cannot be used with --remote`);
  }
  if (args.length > 1) throw usageError(`\`${command} --remote\` takes one argument, the repository's URL`);
  if (flags.suppressStreamLogs && flags.eventLog !== undefined)
    throw usageError("--event-log and --suppress-stream-logs cannot be used together");
  const operation = command === "up" ? "update" : command;
  const unprefixed = mapValues(OPERATIONS["deployment run"].options, (_, name) =>
    getOwn<unknown>(flags, remoteName(name)),
  );
  const request = await requestFrom(session, operation, args[0], unprefixed, "--remote-");
  const asks = command !== "preview" && terminal.needsConfirmation(flags.yes || flags.skipPreview);
  const routes = await RunRoutes.open(session, flags);
  if (asks)
    await terminal.confirm(`Queue this ${operation} of ${routes.name}? A remote run has no preview to confirm.`);
  await startRun(session, routes, request, flags);
}
