// Runs the CLI for a job's operation.
import { open, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type EngineEvent,
  isJsonObject,
  isList,
  type JobResult,
  type Json,
  type JsonObject,
  mapValues,
  PurlinError,
  type RunOperation,
  type StartedJob,
} from "@purlin/model";
import { lineSplitter, type Masker } from "@purlin/plugin-kit";
import type { Reporter } from "./reporter.js";

export interface OperationContext {
  readonly job: StartedJob;
  /** For the plan and the events. */
  readonly folder: string;
  readonly masker: Masker;
  readonly reporter: Reporter;
  readonly runCli: (args: readonly string[]) => Promise<void>;
}

const NOW = ["--yes", "--skip-preview"];
const COMMANDS: Readonly<Record<RunOperation, { preview: readonly string[]; change?: readonly string[] }>> = {
  preview: { preview: ["preview"] },
  update: { preview: ["preview"], change: ["up", ...NOW] },
  destroy: { preview: ["destroy", "--preview-only"], change: ["destroy", ...NOW] },
  refresh: { preview: ["refresh", "--preview-only"], change: ["refresh", ...NOW] },
  "detect-drift": { preview: ["refresh", "--preview-only"] },
  "remediate-drift": { preview: ["preview", "--refresh"], change: ["up", "--refresh", ...NOW] },
};
/** A variable such as PULUMI_OPTION_SHOW_SECRETS could set any flag that is not given. */
const FIXED_FLAGS = ["--non-interactive", "--color=never", "--show-secrets=false", "--remote=false", "--all=false"];
const EVENTS_POLL_MS = 200;
const MAX_EVENT_CHARACTERS = 1024 ** 2;

/** Names the step. */
export function describeOperation({ operation, phase }: StartedJob): string {
  return { whole: `Run ${operation}`, plan: `Plan ${operation}`, apply: `Apply the approved ${operation}` }[phase];
}

export async function runOperation(context: OperationContext): Promise<Pick<JobResult, "plan" | "resourceChanges">> {
  const { job, folder, runCli } = context;
  const { preview, change } = COMMANDS[job.operation];
  const planFile = join(folder, "plan.json");
  const flags = [...FIXED_FLAGS, `--stack=${job.stack}`];
  if (change && job.phase !== "plan") {
    if (job.phase === "apply") {
      if (!job.plan)
        throw new PurlinError("PLAN_INVALID", "the approved run has no plan", { hint: "Start a new run." });
      await writeFile(planFile, job.plan, { mode: 0o600 });
      flags.push(`--plan=${planFile}`);
    }
    await runCli([...change, ...flags]);
    return {};
  }
  // An approver has to see the properties too.
  if (job.phase === "plan") flags.push(`--save-plan=${planFile}`, "--diff");
  const eventsFile = join(folder, "events.jsonl");
  const resourceChanges = await relayEvents(context, eventsFile, () =>
    runCli([...preview, ...flags, `--event-log=${eventsFile}`]),
  );
  return { resourceChanges, plan: job.phase === "plan" ? await readFile(planFile, "utf8") : undefined };
}

/** Reports the events of a preview as `work` writes them. Those of an update reach the server from the CLI itself. */
async function relayEvents(
  { reporter, masker }: OperationContext,
  path: string,
  work: () => Promise<void>,
): Promise<JobResult["resourceChanges"]> {
  let changes: JobResult["resourceChanges"];
  const lines = lineSplitter((line) => {
    const event = line.length < MAX_EVENT_CHARACTERS ? parseEvent(line) : undefined;
    if (!event) return;
    const { summaryEvent } = event as Partial<EngineEvent>;
    changes = summaryEvent?.resourceChanges ?? changes;
    reporter.event(summaryEvent ? event : (masked(event, masker) as JsonObject));
  });
  const file = await open(path, "w+", 0o600);
  const ended = new AbortController();
  async function follow(): Promise<void> {
    for (let isLastPass = false; !isLastPass;) {
      await sleep(EVENTS_POLL_MS, undefined, { signal: ended.signal }).catch(() => undefined);
      isLastPass = ended.signal.aborted;
      for (let read = await file.read(); read.bytesRead > 0; read = await file.read())
        lines.write(read.buffer.subarray(0, read.bytesRead));
    }
  }
  const outcomes = await Promise.allSettled([work().finally(() => ended.abort()), follow()]);
  await file.close();
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return changes;
}

/** A piece of an event that was too long is no JSON, and is left out. */
function parseEvent(line: string): JsonObject | undefined {
  try {
    const event: unknown = JSON.parse(line);
    return isJsonObject(event) ? event : undefined;
  } catch {
    return undefined;
  }
}

function masked(value: Json, masker: Masker): Json {
  if (typeof value === "string") return masker.mask(value);
  if (isList(value)) return value.map((item) => masked(item, masker));
  return isJsonObject(value) ? mapValues(value, (member) => masked(member, masker)) : value;
}
