import { createHash, randomUUID } from "node:crypto";
import { link, mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import type { Job } from "@purlin/language-kit";
import { pulumiHome, runTool } from "@purlin/plugin-kit";
import { go, moduleRoot } from "./go.js";

/** A binary is some 30 MB, so those of programs that nobody has built for this long are dropped. */
const KEPT_FOR_MS = 7 * 24 * 3600 * 1000;

export async function buildTo(job: Job, target: string): Promise<void> {
  // Only the user's own module: to build the SDK again as well would take minutes.
  const root = moduleRoot(job);
  const unoptimized = job.announceDebugger ? [`-gcflags=./${relative(job.programDirectory, root)}/...=-N -l`] : [];
  // The revision would make each commit a new binary, and it fails where git does not trust the folder.
  await runTool(await go(job, "build", "-buildvcs=false", ...unoptimized, "-o", target, "."), {
    code: "COMPILE_FAILED",
    hint: "Correct the program. If a module is missing, run `purlin install`.",
  });
}

/**
 * Go does not link again when its target is up to date, so it is given a link to the last binary. The result takes
 * that one's place in one step, and a run at the same time never starts half a file.
 */
export async function buildCached(job: Job): Promise<string> {
  const cache = join(pulumiHome(job.env), "purlin", "go");
  const binary = join(cache, createHash("sha256").update(job.programDirectory).digest("hex").slice(0, 32));
  const draft = `${binary}.${randomUUID()}`;
  await mkdir(cache, { recursive: true, mode: 0o700 });
  await link(binary, draft).catch(() => undefined);
  try {
    await buildTo(job, draft);
    await rename(draft, binary);
  } finally {
    await rm(draft, { force: true });
  }
  await dropUnused(cache);
  return binary;
}

async function dropUnused(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const used = (await stat(join(cache, name)).catch(() => undefined))?.ctimeMs ?? Date.now();
    if (Date.now() - used > KEPT_FOR_MS) await rm(join(cache, name), { force: true });
  }
}
