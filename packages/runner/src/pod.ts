// What happens in the Pod of a Kubernetes Job.
import { join } from "node:path";
import type { Environment } from "@purlin/plugin-kit";
import { executeJob } from "./job.js";
import { JOB_VARIABLE, parsePodOrder } from "./pod-order.js";
import { ServerClient } from "./server-client.js";
import { inheritedVariables, knownHostsOf } from "./variables.js";

export interface PodSettings {
  readonly env: Environment;
  /** The script of the `purlin` command. */
  readonly cli: string;
  /** Where the job's folder is made. */
  readonly folder: string;
}

/** Returns the outcome in words. The Pod exists for this job, so the job gets its variables, but for the order itself. */
export async function executePodOrder({ env, cli, folder }: PodSettings, shutdown: AbortSignal): Promise<string> {
  const { servers, job, ...rules } = parsePodOrder(env[JOB_VARIABLE]);
  const server = new ServerClient(servers, env);
  const machine = { inherited: inheritedVariables(env, ["*"]), knownHosts: knownHostsOf(env) };
  const settings = { ...rules, ...machine, server, cli, folderPrefix: join(folder, "purlin-run-") };
  return executeJob(job, settings, shutdown).finally(() => server.close());
}
