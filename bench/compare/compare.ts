import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { OFFLINE, PURLIN as TOOL, removeSandboxes, REPOSITORY } from "../../e2e/support/sandbox.js";
import { CASES, type Field, STEPS } from "./cases.js";
import { chart } from "./chart.js";
import { figure, report } from "./report.js";
import { PULUMI, PURLIN, Results, UNCHECKED } from "./results.js";
import { holds, judge } from "./targets.js";

export interface Comparison {
  /** A `pulumi` that has its own hosts beside it. */
  readonly peer: string;
  /** Of cases. With none, all are run. */
  readonly names: readonly string[];
  readonly runs: number | undefined;
  /** Where to write one, as SVG. */
  readonly chart?: string;
}

/** Gives whether every target holds. */
export async function compare({ names, runs, ...paths }: Comparison): Promise<boolean> {
  const unknown = names.find((name) => !Object.hasOwn(CASES, name));
  if (unknown) {
    console.error(`There is no case "${unknown}". There are: ${Object.keys(CASES).join(", ")}.`);
    return false;
  }
  const installer = join(REPOSITORY, "tools/install-test-tools.ts");
  execFileSync(process.execPath, [...process.execArgv, installer, "core", "bench"], { stdio: "inherit" });

  const peer = resolve(paths.peer);
  const version = execFileSync(peer, ["version"], { encoding: "utf8", env: { ...process.env, ...OFFLINE } }).trim();
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`;
  console.log(`Pulumi ${version}, Node ${process.version}, ${hardware}.\n`);

  const results = new Results();
  const field: Field = {
    purlin: { name: PURLIN, tool: TOOL },
    pulumi: { name: PULUMI, tool: peer },
    unchecked: { name: UNCHECKED, tool: peer, env: { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" } },
    runs,
    record(step, { name }, cost) {
      results.add(step, name, cost);
      console.error(`${STEPS[step]}: ${name}, ${figure(cost.seconds)} s`);
    },
  };
  for (const [name, run] of Object.entries(CASES)) {
    if (names.length === 0 || names.includes(name)) await run(field).finally(removeSandboxes);
  }

  const verdicts = judge(results);
  console.log(report(results, verdicts));
  if (paths.chart) writeFileSync(paths.chart, chart(results));
  return verdicts.every(holds);
}
