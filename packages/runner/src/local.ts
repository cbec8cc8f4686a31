// Does each job in processes of this machine, in a fresh folder.
import { mkdir, readdir } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import type { Executor } from "./executor.js";
import { removeFolder } from "./folder.js";
import { executeJob, type JobSettings } from "./job.js";
import { Reporter } from "./reporter.js";
import { cacheVariables, inheritedVariables, knownHostsOf } from "./variables.js";

export interface LocalSettings extends Pick<JobSettings, "server" | "cli" | "allowFileUrls" | "stopSeconds"> {
  /** Holds the folders of jobs, and the downloads that they share. */
  readonly folder: string;
  /** The runner's own. */
  readonly env: Environment;
  /** Which of those a job gets: names, each of which may end with `*`. */
  readonly passEnv: readonly string[];
}

export async function openLocalExecutor(settings: LocalSettings): Promise<Executor> {
  const { server, folder, env, passEnv } = settings;
  const runs = join(folder, "runs");
  // Runners on several machines may share the folder, and each can tell only of its own machine's processes.
  const prefix = `${hostname().slice(0, 16)}-`;
  try {
    await mkdir(runs, { recursive: true, mode: 0o700 });
    await removeAbandoned(runs, prefix);
  } catch (error) {
    throw new PurlinError("FILE_UNWRITABLE", `the runner cannot work in ${folder}: ${messageOf(error)}`, {
      hint: "Name another folder with --dir.",
    });
  }
  const jobSettings: JobSettings = {
    ...settings,
    inherited: { ...cacheVariables(join(folder, "cache")), ...inheritedVariables(env, passEnv) },
    knownHosts: knownHostsOf(env),
    folderPrefix: join(runs, `${prefix}${process.pid}-`),
  };
  return {
    execute(job, cancel) {
      if (!job.image) return executeJob(job, jobSettings, cancel);
      const reason = "the run names an executor image, which only a runner with --kubernetes can use";
      return new Reporter(server, job).finish({ status: "failed", reason });
    },
  };
}

/** Removes what a runner that was killed has left. */
async function removeAbandoned(runs: string, prefix: string): Promise<void> {
  for (const name of await readdir(runs)) {
    const pid = name.startsWith(prefix) ? /^(\d+)-\w{6}$/.exec(name.slice(prefix.length))?.[1] : undefined;
    if (pid && !isAnotherProcess(Number(pid))) await removeFolder(join(runs, name));
  }
}

/** In a container, a runner that is started again has the ID that it had before. */
function isAnotherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return errnoOf(error) !== "ESRCH";
  }
}
