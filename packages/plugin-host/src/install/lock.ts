// Lets one process at a time install a plugin. Each contender makes a folder with a name of its own, and goes on only
// if it then finds no other live folder for that plugin. No name is used twice, so removing the folder of a killed
// install can never hit that of a running one.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, rm, stat, utimes, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PurlinError } from "@purlin/model";

export interface InstallLock {
  /** An empty folder on the same file system as the plugin's. It is removed with the lock. */
  readonly scratch: string;
  /** Call it before publishing: while this process was suspended, another may have removed files from `scratch`. */
  readonly assertHeld: () => void;
}

const INSTALLS = ".purlin-installs";
/** A folder counts as a lock while it has this file. */
const MARKER = "held";
const HEARTBEAT_MS = 1000;
/** A folder that has not been touched for this long belongs to an install that was killed. */
const STALE_MS = 10_000;
const MAX_POLL_MS = 200;

/** Runs `work` while no other Purlin process installs into `folder`. */
export async function withInstallLock<T>(
  folder: string,
  signal: AbortSignal | undefined,
  work: (lock: InstallLock) => Promise<T>,
): Promise<T> {
  const own = await acquire(join(dirname(folder), INSTALLS), `${basename(folder)}@`, signal);
  const heartbeat = setInterval(() => void utimes(own, new Date(), new Date()).catch(() => undefined), HEARTBEAT_MS);
  const assertHeld = (): void => {
    if (existsSync(join(own, MARKER))) return;
    throw new PurlinError("PLUGIN_CACHE_UNWRITABLE", "the install was paused for so long that another took over", {
      hint: "Run the command again.",
    });
  };
  try {
    const scratch = join(own, "scratch");
    await mkdir(scratch);
    return await work({ scratch, assertHeld });
  } finally {
    clearInterval(heartbeat);
    await release(own);
  }
}

/** Returns the folder that holds the lock. */
async function acquire(installs: string, prefix: string, signal: AbortSignal | undefined): Promise<string> {
  await mkdir(installs, { recursive: true });
  while (!signal?.aborted) {
    await removeStale(installs);
    const own = join(installs, prefix + randomUUID());
    await mkdir(own);
    await writeFile(join(own, MARKER), "");
    const others = (await readdir(installs)).filter((name) => name.startsWith(prefix) && name !== basename(own));
    if (!others.some((name) => existsSync(join(installs, name, MARKER)))) return own;
    await release(own);
    // Two that started together have both given way. A random wait lets one of them go first.
    await sleep(Math.random() * MAX_POLL_MS);
  }
  throw new PurlinError("CANCELLED", "the install was cancelled");
}

/** The marker goes first, so that a holder that still has it knows that all its files are there. */
async function release(folder: string): Promise<void> {
  await rm(join(folder, MARKER), { force: true });
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

async function removeStale(installs: string): Promise<void> {
  for (const name of await readdir(installs)) {
    const info = await stat(join(installs, name)).catch(() => undefined);
    if (info?.isDirectory() && Math.abs(Date.now() - info.mtimeMs) > STALE_MS) await release(join(installs, name));
  }
}
