// A run's log is a list of rows, each a step's header or some lines of output.
import type { RunLogLine, RunLogs } from "@purlin/model";
import type { Queries } from "../database/database.js";
import type { RunLogRow } from "../database/run-tables.js";
import { notFound } from "../refusal.js";
import type { Locked } from "../stacks/locking.js";
import { isOpen, type RunRecord, timeOf } from "./rows.js";

type Entry = { readonly header: string } | { readonly text: string };

export const MAX_LOG_CHARACTERS: number = 16 * 1024 ** 2;
/** Each row counts as this much more, which bounds their number too. */
const ROW_CHARACTERS = 64;
const ROWS_IN_A_PAGE = 200;

/** Adds to the latest step. The caller saves the run afterwards. */
export async function appendLog({ db, now }: Locked, run: RunRecord, entry: Entry): Promise<void> {
  const { details } = run;
  await db
    .insertInto("run_logs")
    .values({
      run_id: run.id,
      position: details.logRows++,
      job: Math.max(details.jobs.length - 1, 0),
      step: (details.jobs.at(-1)?.steps.length ?? 0) - 1,
      time: now,
      entry: JSON.stringify(entry),
    })
    .execute();
}

/** Adds a line of the server's own. */
export function note(locked: Locked, run: RunRecord, line: string): Promise<void> {
  return appendLog(locked, run, { text: `${line}\n` });
}

/** Adds a runner's output, as far as the limit allows. */
export async function appendOutput(locked: Locked, run: RunRecord, text: string): Promise<void> {
  const { details } = run;
  if (details.logCharacters > MAX_LOG_CHARACTERS) return;
  details.logCharacters += text.length + ROW_CHARACTERS;
  if (details.logCharacters <= MAX_LOG_CHARACTERS) return appendLog(locked, run, { text });
  await note(locked, run, `The log has reached ${MAX_LOG_CHARACTERS / 1024 ** 2} MiB. Further output is left out.`);
}

function linesOf({ entry, time }: RunLogRow): RunLogLine[] {
  const timestamp = timeOf(time);
  const parsed = JSON.parse(entry) as Entry;
  return "header" in parsed
    ? [{ ...parsed, timestamp }]
    : parsed.text.split(/(?<=\n)/).map((line) => ({ line, timestamp }));
}

/** `from` is the continuation token of the page before. */
export async function readLogs({ db }: Queries, run: RunRecord, from = 0): Promise<RunLogs> {
  const query = db.selectFrom("run_logs").selectAll().where("run_id", "=", run.id).where("position", ">=", from);
  const rows = await query.orderBy("position").limit(ROWS_IN_A_PAGE).execute();
  const next = from + rows.length;
  return {
    lines: rows.flatMap(linesOf),
    nextToken: isOpen(run) || next < run.details.logRows ? String(next) : undefined,
  };
}

export interface StepRange {
  readonly job: number;
  /** Without it, the lines of the whole job. */
  readonly step?: number | undefined;
  readonly offset: number;
  readonly count: number;
}

export async function readStepLogs(
  { db }: Queries,
  run: RunRecord,
  { job, step, offset, count }: StepRange,
): Promise<RunLogs> {
  const steps = run.details.jobs[job]?.steps;
  if (!steps || (step !== undefined && !steps[step])) throw notFound("job or step of this run");
  let query = db.selectFrom("run_logs").selectAll().where("run_id", "=", run.id).where("job", "=", job);
  if (step !== undefined) query = query.where("step", "=", step);
  const lines = (await query.orderBy("position").execute()).flatMap(linesOf).filter(({ header }) => !header);
  const end = offset + count;
  // Pulumi's `deployment log --all` follows only `nextToken`.
  return { lines: lines.slice(offset, end), ...(end < lines.length && { nextOffset: end, nextToken: String(end) }) };
}
