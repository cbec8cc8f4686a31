import { mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errnoOf, PurlinError } from "@purlin/model";

const HEARTBEAT_MS = 1000;
/** A folder that has not been touched for this long belongs to an install that was killed. */
const STALE_MS = 10_000;
const POLL_MS = 100;

/**
 * Runs `work` with a scratch folder beside the plugin's, while no other Purlin installs that plugin. Should two ever
 * get through, each has its own scratch folder and publishes with one rename, so the cache is still sound.
 */
export async function inWorkshop<T>(
  folder: string,
  signal: AbortSignal | undefined,
  work: (scratch: string) => Promise<T>,
): Promise<T> {
  const workshops = join(dirname(folder), ".purlin-installs");
  const own = join(workshops, basename(folder));
  await mkdir(workshops, { recursive: true });
  do await removeStale(workshops);
  while (!(await claim(own, signal)));
  const heartbeat = setInterval(() => void utimes(own, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
  try {
    return await work(await mkdtemp(join(own, "scratch-")));
  } finally {
    await rm(own, { recursive: true, force: true, maxRetries: 3 }).finally(() => clearInterval(heartbeat));
  }
}

async function claim(path: string, signal: AbortSignal | undefined): Promise<boolean> {
  if (signal?.aborted) throw new PurlinError("CANCELLED", "the install was cancelled");
  try {
    await mkdir(path);
    return true;
  } catch (error) {
    if (errnoOf(error) !== "EEXIST") throw error;
    return sleep(POLL_MS, false);
  }
}

async function removeStale(workshops: string): Promise<void> {
  for (const name of await readdir(workshops)) {
    const touched = (await stat(join(workshops, name)).catch(() => undefined))?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - touched) > STALE_MS)
      await rm(join(workshops, name), { recursive: true, force: true, maxRetries: 3 });
  }
}
