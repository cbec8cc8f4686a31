import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { messageOf, PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";

/** Removes the folder when its input closes, which it does however this process ends. */
const WATCHDOG_SCRIPT = 'trap "" HUP INT TERM; read line; rm -rf -- "$1"';

/** Runs `work` with a temporary folder that only this user can enter. It is gone afterwards, even after SIGKILL. */
export async function withPrivateFolder<T>(env: Environment, work: (folder: string) => Promise<T>): Promise<T> {
  const folder = resolve(env.TMPDIR || tmpdir(), `purlin-${randomUUID()}`);
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG_SCRIPT, "sh", folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${env.PATH ?? ""}` },
  });
  try {
    await once(watchdog, "spawn");
    await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => {
      throw new PurlinError("FILE_UNWRITABLE", `no temporary folder can be made: ${messageOf(error)}`, {
        hint: "Check TMPDIR.",
      });
    });
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true }).catch(() => undefined);
    watchdog.stdin.on("error", () => undefined).end();
  }
}
