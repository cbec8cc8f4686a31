// The thread that renews a lease. Most updates end before it has anything to do, so it loads nothing until then.
import { setTimeout as sleep } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import type { Api } from "./api.js";
import { renew, type Renewal, RENEWALS_PER_LEASE } from "./lease.js";

async function keepRenewing(renewal: Renewal): Promise<void> {
  let { token } = renewal;
  let api: Api | undefined;
  for (;;) {
    await sleep((renewal.seconds * 1000) / RENEWALS_PER_LEASE);
    api ??= new (await import("./api.js")).Api(renewal.connection);
    // A lease that is lost shows at the next write, which the server refuses.
    const beat = await renew(api, { ...renewal, token }).catch(() => undefined);
    token = beat?.token ?? token;
    if (beat) parentPort?.postMessage(beat);
  }
}

void keepRenewing(workerData as Renewal);
