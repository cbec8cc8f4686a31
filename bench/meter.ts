import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { RunOptions, Sandbox } from "../e2e/support/sandbox.js";
import { PYTHON } from "../e2e/support/terminal.js";

/** Of a command with all that it starts. `own` is the command's process alone. */
export interface Cost {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly ownCpuSeconds: number;
  readonly peakBytes: number;
  readonly ownPeakBytes: number;
  /** To the disk, in whole pages. */
  readonly writtenBytes: number;
}

const METER = fileURLToPath(new URL("meter.py", import.meta.url));

/** The command has to succeed. */
export async function meter(box: Sandbox, args: readonly string[], { tool, env }: RunOptions = {}): Promise<Cost> {
  const report = join(box.root, "cost.json");
  await box.ok([METER, report, tool ?? box.tool, ...args], { tool: PYTHON, env });
  return JSON.parse(readFileSync(report, "utf8")) as Cost;
}
