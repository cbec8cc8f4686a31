// The display's share of an update of 4,000 resources, by a profile of the CLI's process.
import { readdirSync, readFileSync } from "node:fs";
import type { Profiler, Runtime } from "node:inspector";
import { SourceMap, type SourceMapPayload } from "node:module";
import { removeSandboxes, Sandbox } from "../e2e/support/sandbox.js";
import { inTerminal } from "../e2e/support/terminal.js";

const SIZE = 4000;
const COMMAND = "up --skip-preview --profiling cli";

const sourceMaps = new Map<string, SourceMap>();

/** Goes by the source file, since the bundler decides which chunk has it. */
function isInDisplay({ url, lineNumber, columnNumber }: Runtime.CallFrame): boolean {
  if (!url.includes("/cli/dist/")) return false;
  const map =
    sourceMaps.get(url) ?? new SourceMap(JSON.parse(readFileSync(new URL(`${url}.map`), "utf8")) as SourceMapPayload);
  sourceMaps.set(url, map);
  const entry = map.findEntry(lineNumber, columnNumber);
  return "originalSource" in entry && entry.originalSource.includes("src/display/");
}

/** Seconds in which the display, or anything that it called, was on the stack. */
function displayTime({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): number {
  const inside = new Set<number>();
  for (const { id, callFrame, children = [] } of nodes) {
    if (inside.has(id) || isInDisplay(callFrame)) for (const marked of [id, ...children]) inside.add(marked);
  }
  if (inside.size === 0) throw new Error("the profile has no function of the display");
  return samples.reduce((total, id, index) => total + (inside.has(id) ? (timeDeltas[index] ?? 0) : 0), 0) / 1e6;
}

for (const screen of ["pipe", "terminal"]) {
  const box = await Sandbox.create({ TEST_CLOUD: undefined, TEST_CALLS: undefined });
  box.program(`const filler = "x".repeat(400); for (let i = 0; i < ${SIZE}; i++) new Thing("r" + i, { filler });`);
  const started = performance.now();
  const code = screen === "pipe" ? (await box.run(COMMAND)).code : await inTerminal(box, COMMAND).exited;
  const whole = (performance.now() - started) / 1000;
  if (code !== 0) throw new Error(`the update exited with ${code}`);
  const profile = readdirSync(box.project).find((name) => name.endsWith(".cpuprofile")) ?? "";
  const share = displayTime(JSON.parse(box.read(profile)) as Profiler.Profile);
  console.log(`${screen}: ${share.toFixed(2)} s of ${whole.toFixed(1)} s, ${((share / whole) * 100).toFixed(1)}%`);
  removeSandboxes();
}
