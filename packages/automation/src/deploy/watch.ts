import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { OptionsOf } from "@purlin/spec";
import { fullName, openStack, type Stack } from "../stack.js";
import { Workspace } from "../workspace.js";
import { up } from "./operations.js";
import type { RunOptions } from "./options.js";

export interface WatchOptions extends OptionsOf<"watch">, Omit<RunOptions, "confirm" | "program"> {
  /** Called after each update, with the reason if it failed. */
  readonly onSettled?: ((failure: PurlinError | undefined) => void) | undefined;
}

/** An editor's save is often several writes. */
const QUIET_MS = 200;
const NOT_SOURCE = /^(node_modules|__pycache__|\.git|\.pulumi|\.mypy_cache)$/;

/** Updates the stack now, and again after each change of a file, until `signal` stops it. */
export async function watch(stack: Stack, options: WatchOptions = {}): Promise<void> {
  const { workspace } = stack;
  const { signal } = options;
  const paths = options.paths?.map((path) => workspace.resolve(path)) ?? [workspace.requireProject().directory];
  const missing = paths.find((path) => !existsSync(path));
  if (missing) throw new PurlinError("FILE_UNREADABLE", `${missing} does not exist, so it cannot be watched`);
  const ignored = (path: string): boolean =>
    !paths.includes(path) && (NOT_SOURCE.test(basename(path)) || existsSync(join(path, "pyvenv.cfg")));
  const watcher = (await import("chokidar")).watch(paths, { ignored, ignoreInitial: true, followSymlinks: false });
  let isStale = true;
  let wake = (): void => undefined;
  const onAbort = (): void => wake();
  watcher.on("all", () => ((isStale = true), wake())).on("error", (error) => workspace.notify(messageOf(error)));
  signal?.addEventListener("abort", onAbort);
  try {
    await once(watcher, "ready");
    while (!signal?.aborted) {
      if (!isStale) await new Promise<void>((resolve) => (wake = resolve));
      while (isStale) {
        isStale = false;
        await sleep(QUIET_MS);
      }
      if (!signal?.aborted) options.onSettled?.(await update(stack, options));
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    await watcher.close();
  }
}

/** The project file may have changed too, so each update has a workspace of its own. */
async function update(stack: Stack, options: WatchOptions): Promise<PurlinError | undefined> {
  const { workspace, name, configFile } = stack;
  try {
    if (workspace.options.project) await up(stack, options);
    else
      await Workspace.use(workspace.options, async (fresh) =>
        up(await openStack(fresh, fullName(name), configFile), options),
      );
    return undefined;
  } catch (error) {
    if (isPurlinError(error) && error.code !== "STACK_NOT_FOUND") return error;
    throw error;
  }
}
