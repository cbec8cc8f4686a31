// Does one job on this machine, from its start on the server to its result.
import { randomUUID } from "node:crypto";
import { isPurlinError, type JobResult, messageOf, type StartedJob, type TakenJob } from "@purlin/model";
import { createJobFolder, removeFolder } from "./folder.js";
import { Processes } from "./processes.js";
import { Reporter } from "./reporter.js";
import { JobSecrets } from "./secrets.js";
import { runSteps, type StepSettings } from "./steps.js";

export interface JobSettings extends StepSettings {
  /** The start of the path of each job's folder. */
  readonly folderPrefix: string;
}

const MAX_REASON_CHARACTERS = 1000;

/** Returns the outcome in words. It fails only if the server cannot be told the result. */
export async function executeJob(taken: TakenJob, settings: JobSettings, shutdown: AbortSignal): Promise<string> {
  const { server, inherited } = settings;
  const call = { path: "runner/start", token: taken.jobToken, body: { attempt: randomUUID() } };
  const job = (await server.insist<StartedJob>(call, taken.leaseSeconds)) as StartedJob;
  const { repoUrl = "" } = job.settings.sourceContext?.git ?? {};
  const secrets = new JobSecrets([...job.secrets, job.stackToken, taken.jobToken]);
  secrets.addFrom({ ...inherited, repoUrl });
  const { masker } = secrets;
  const reporter = new Reporter(server, taken);
  const cancelled = AbortSignal.any([reporter.cancelled, shutdown]);
  const processes = new Processes({ cancelled, lost: reporter.lost }, masker, (text) => reporter.log(text));

  function resultOf(error: unknown): JobResult {
    if (isPurlinError(error, "CANCELLED"))
      return reporter.cancelled.aborted
        ? { status: "cancelled" }
        : { status: "failed", reason: "its runner was stopped" };
    const message = masker.mask(messageOf(error));
    const [first = "", ...rest] = message.split(/\r?\n/);
    // The server adds the reason to the log.
    if (rest.length > 0) reporter.log(`${message}\n`);
    const hint = isPurlinError(error) && error.hint ? `. ${masker.mask(error.hint)}` : "";
    return { status: "failed", reason: first.slice(0, MAX_REASON_CHARACTERS).replace(/\.$/, "") + hint };
  }

  async function inFreshFolder(): Promise<JobResult> {
    const folder = await createJobFolder(settings.folderPrefix, settings.cli);
    try {
      return {
        status: "succeeded",
        ...(await runSteps({ ...settings, job, folder, secrets, reporter, processes })),
      };
    } finally {
      await processes.close();
      await removeFolder(folder.root).catch((error: unknown) =>
        reporter.log(masker.mask(`warning: the run's folder is not removed: ${messageOf(error)}\n`)),
      );
    }
  }

  return reporter.finish(await inFreshFolder().catch(resultOf));
}
