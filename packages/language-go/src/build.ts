import { relative } from "node:path";
import type { Job } from "@purlin/language-kit";
import { runTool } from "@purlin/plugin-kit";
import { go, moduleRoot } from "./go.js";

export async function buildTo(job: Job, target: string, flags: readonly string[] = []): Promise<void> {
  // For a debugger, only the user's module is built without optimization: rebuilding the SDK would take minutes.
  const root = relative(job.programDirectory, moduleRoot(job)) || ".";
  const unoptimized = job.announceDebugger ? [`-gcflags=${root}/...=-N -l`] : [];
  // The revision would make each commit a new binary, and it fails where git does not trust the folder.
  await runTool(await go(job, "build", "-buildvcs=false", ...unoptimized, ...flags, "-o", target, "."), {
    code: "COMPILE_FAILED",
    hint: "Correct the program. If a module is missing, run `purlin install`.",
  });
}
