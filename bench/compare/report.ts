// The tables of docs/performance.md.
import { type Step, STEPS } from "./cases.js";
import { PULUMI, PURLIN, type Results, UNCHECKED } from "./results.js";
import { holds, type Verdict } from "./targets.js";

const CONTENDERS = [PURLIN, PULUMI, UNCHECKED];

export function figure(value: number): string {
  return value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function report(results: Results, verdicts: readonly Verdict[]): string {
  const steps = (Object.keys(STEPS) as Step[]).filter((step) => results.of(step, PURLIN).length > 0);
  const cells = (step: Step, describe: (contender: string) => string): string[] =>
    CONTENDERS.map((contender) => (results.of(step, contender).length > 0 ? describe(contender) : ""));

  const targets = verdicts.map((verdict) => [
    verdict.subject,
    `${figure(verdict.measured)} ${verdict.unit}`,
    `${verdict.bound} ${verdict.target.toLocaleString("en")}`,
    holds(verdict) ? "yes" : "**no**",
  ]);
  const times = steps.map((step) => [
    STEPS[step],
    String(results.of(step, PURLIN).length),
    ...cells(step, (contender) => {
      const all = results.of(step, contender).map(({ seconds }) => seconds);
      return `${figure(results.median(step, contender))} (${figure(Math.min(...all))}–${figure(Math.max(...all))})`;
    }),
    floorOf(results, step),
  ]);
  const costs = steps.map((step) => [
    STEPS[step],
    ...cells(step, (contender) =>
      [
        figure(results.median(step, contender, "cpuSeconds")),
        figure(results.median(step, contender, "peakBytes") / 1e6),
        (results.median(step, contender, "writtenBytes") / 1e6).toFixed(1),
      ].join(" / "),
    ),
  ]);
  return [
    table(["Case", "Measured", "Target", "Holds"], targets),
    "Seconds: the median, and the range.",
    table(["Case", "Runs", ...CONTENDERS, "Floor"], times),
    "Medians of CPU seconds / peak MB / MB written.",
    table(["Case", ...CONTENDERS], costs),
  ].join("\n\n");
}

/** The CPU time of all that Purlin starts: the program with its SDK, its compiler, and the provider. */
function floorOf(results: Results, step: Step): string {
  const seconds = results.median(step, PURLIN, "cpuSeconds") - results.median(step, PURLIN, "ownCpuSeconds");
  // The kernel counts in hundredths.
  return seconds < 0.03 ? "" : seconds.toFixed(2);
}
