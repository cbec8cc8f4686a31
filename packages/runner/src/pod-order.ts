// What a runner tells the Pod that does a job.
import { isJsonObject, PurlinError, type TakenJob } from "@purlin/model";
import type { JobSettings } from "./job.js";

/** Holds the order as JSON. Kubernetes fills it from a Secret. */
export const JOB_VARIABLE = "PURLIN_RUNNER_JOB";

export interface PodOrder extends Pick<JobSettings, "allowFileUrls" | "stopSeconds"> {
  readonly servers: readonly string[];
  readonly job: TakenJob;
}

export function parsePodOrder(text = ""): PodOrder {
  try {
    const order: unknown = JSON.parse(text);
    if (isJsonObject(order) && Array.isArray(order.servers) && isJsonObject(order.job))
      return order as unknown as PodOrder;
  } catch {
    // The parser's message would quote the job's token.
  }
  throw new PurlinError("USAGE", `${JOB_VARIABLE} does not hold a job`, {
    hint: "This command is for the Pods that `purlin runner --kubernetes` starts.",
  });
}
