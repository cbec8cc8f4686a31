// Starts a run, and shows it until it ends.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CreatedRun,
  type EngineEvent,
  isPurlinError,
  PurlinError,
  type Run,
  type RunLogLine,
  type RunLogs,
  type RunRequest,
} from "@purlin/model";
import type { Session } from "../command.js";
import { type EventLog, openEventLog } from "../events/log.js";
import type { RunRoutes } from "./routes.js";

export interface Showing {
  readonly suppressStreamLogs?: boolean | undefined;
  readonly suppressPermalink?: boolean | undefined;
  readonly eventLog?: string | undefined;
  readonly execKind?: string | undefined;
}

const POLL_MS = 500;
/** The run goes on through a restart of the server, so the command that shows it does too. */
const LONGEST_OUTAGE_MS = 5 * 60_000;

export async function startRun(
  session: Session,
  routes: RunRoutes,
  request: RunRequest,
  flags: Showing,
): Promise<void> {
  const query = { initiator: flags.execKind?.startsWith("auto.") ? "automation-api" : "cli" };
  const log = flags.eventLog === undefined ? undefined : openEventLog(session, flags.eventLog);
  try {
    const created = await routes.call<CreatedRun>("POST", ["deployments"], { body: request, query });
    const page = flags.suppressPermalink || !created.consoleUrl ? "" : `: ${created.consoleUrl}`;
    session.terminal.print(`Queued run ${created.version} of ${routes.name}${page}`);
    if (!flags.suppressStreamLogs) await followRun(session, routes, created, log);
  } finally {
    await log?.close();
  }
}

/** The server adds these headers for Pulumi's CLI, and they start no step. */
function isMarker({ header }: RunLogLine): boolean {
  return header?.startsWith("pulumi ") ?? false;
}

export function printLogLines({ terminal }: Session, lines: readonly RunLogLine[]): void {
  for (const { header, line = "" } of lines.filter((each) => !isMarker(each)))
    terminal.print(header ? terminal.paint("bold", `[${header}]`) : line.replace(/\r?\n$/, ""));
}

/** Fails unless the run succeeds. An interrupt ends only this command, as in Pulumi. */
export async function followRun(
  session: Session,
  routes: RunRoutes,
  { id, version }: Pick<Run, "id" | "version">,
  log?: EventLog,
): Promise<void> {
  const interrupted = new AbortController();
  const interrupt = (): void => interrupted.abort();
  const poll = poller(session, routes, id, log);
  const stack = `${version} --stack ${routes.name}`;
  const hint = `\`purlin deployment log ${stack} --follow\` shows it, and \`purlin deployment cancel ${stack}\` stops it.`;
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    let run: Run | undefined;
    for (let answered = Date.now(); !interrupted.signal.aborted;) {
      try {
        const polled = await poll();
        if (polled.run.purlin.state === "awaiting-approval" && run?.purlin.state !== "awaiting-approval")
          session.terminal.note(`To approve it, run \`purlin deployment approve ${stack}\`.`);
        [run, answered] = [polled.run, Date.now()];
        if (polled.hasEnded) return assertSucceeded(run);
      } catch (error) {
        const isDestroyed = run?.pulumiOperation === "destroy" && run.purlin.state === "running";
        if (isDestroyed && (await isRemoved(routes)))
          return session.terminal.print("The stack is removed, and its runs with it.");
        if (!isPurlinError(error, "STORE_FAILED")) throw error;
        if (Date.now() - answered > LONGEST_OUTAGE_MS) throw new PurlinError(error.code, error.message, { hint });
      }
      await sleep(POLL_MS, undefined, interrupted).catch(() => undefined);
    }
    throw new PurlinError("CANCELLED", `run ${version} goes on without this command`, { hint });
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}

function isRemoved({ stack }: RunRoutes): Promise<boolean> {
  return stack.backend.client.getStack(stack.name).then(
    () => false,
    (error: unknown) => isPurlinError(error, "STACK_NOT_FOUND"),
  );
}

/** Returns a function that shows all that is new. */
function poller(
  session: Session,
  routes: RunRoutes,
  id: string,
  log: EventLog | undefined,
): () => Promise<{ run: Run; hasEnded: boolean }> {
  const eventTokens = new Map<string, string | null>();
  let logToken: string | undefined;
  let hasEnded = false;

  async function printLog(): Promise<void> {
    for (let hasMore = true; hasMore && !hasEnded;) {
      const query = { continuationToken: logToken };
      const { lines, nextToken } = await routes.call<RunLogs>("GET", ["deployments", id, "logs"], { query });
      printLogLines(session, lines);
      [hasMore, hasEnded, logToken] = [lines.length > 0, !nextToken, nextToken];
    }
  }

  async function copyEvents(update: string): Promise<void> {
    for (let token = eventTokens.get(update); token !== null;) {
      const page = await routes.call<{ events: EngineEvent[] | null; continuationToken?: string | null }>(
        "GET",
        ["update", update, "events"],
        { query: { continuationToken: token } },
      );
      for (const event of page.events ?? []) log?.write(event);
      eventTokens.set(update, (token = page.continuationToken ?? null));
      if (!page.events?.length) return;
    }
  }

  return async () => {
    await printLog();
    const run = await routes.findRun(id);
    // Readers stop at the end of the first operation, so the log gets the update, and not the preview of its plan.
    const wanted = run.updates.filter(({ version }) => !run.purlin.needsApproval || version > 0);
    if (log) for (const { updateID } of wanted) await copyEvents(updateID);
    return { run, hasEnded };
  };
}

function assertSucceeded({ version, purlin: { state, reason } }: Run): void {
  if (state === "succeeded") return;
  const verb = state === "failed" ? "failed" : `was ${state}`;
  throw new PurlinError(
    state === "failed" ? "DEPLOYMENT_FAILED" : "CANCELLED",
    `run ${version} ${verb}${reason ? `: ${reason}` : ""}`,
    {
      hint: "All that finished is recorded. Start another run to go on.",
    },
  );
}
