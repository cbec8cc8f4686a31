import { type Step, STEPS, USUAL } from "./cases.js";
import { PURLIN, type Results, UNCHECKED } from "./results.js";
import { HUGE, LARGE } from "./scale.js";

export interface Verdict {
  readonly subject: string;
  readonly unit: string;
  readonly bound: "at least" | "at most";
  readonly target: number;
  readonly measured: number;
}

const SPEED_UPS: Partial<Record<Step, number>> = {
  kubernetesEdit: 5,
  awsEdit: 5,
  ciRestored: 3,
  ciCold: 2,
  node24Warm: 4,
  requireCold: 1,
  typescriptWarm: 3,
  awsWarm: 3,
  awsCold: 1,
  pythonWarm: 1,
  goWarm: 1,
  create: 10,
  destroy: 10,
  createDistant: 10,
  destroyDistant: 10,
  same: 1.5,
  refresh: 2,
  drift: 2,
};
const GROWTHS = [
  ["createLarge", "create"],
  ["sameLarge", "same"],
  ["destroyLarge", "destroy"],
] as const;
const HUGE_GROWTHS = [
  ["huge", "raw"],
  ["hugeSame", "rawSame"],
  ["hugeDestroy", "rawDestroy"],
] as const;
/** How many times as long as Pulumi with checkpoints off a step may take. */
const BESIDE_UNCHECKED: Partial<Record<Step, number>> = { createDistant: 1, destroyDistant: 2 };
/** For the CLI and engine. */
const MEGABYTES: Partial<Record<Step, number>> = {
  createLarge: 350,
  sameLarge: 350,
  destroyLarge: 350,
  raw: 350,
  huge: 2500,
  hugeSame: 2500,
  hugeDestroy: 2500,
  createValues: 400,
  sameValues: 400,
  logs: 200,
};

/** Only of the cases that were run. */
export function judge(results: Results): Verdict[] {
  const seconds = (step: Step): number => results.median(step, PURLIN);
  const atMost = (step: Step, unit: string, target: number, measured: number): Verdict => ({
    subject: STEPS[step],
    unit,
    bound: "at most",
    target,
    measured,
  });
  const speedUps = Object.entries(SPEED_UPS).map(([step, target]): Verdict => ({
    subject: STEPS[step as Step],
    unit: "times as fast as Pulumi",
    bound: "at least",
    target,
    measured: results.speedUp(step as Step),
  }));
  return [
    ...speedUps,
    ...(Object.entries(BESIDE_UNCHECKED) as [Step, number][]).map(([step, target]) =>
      atMost(step, "times Pulumi's time with checkpoints off", target, seconds(step) / results.median(step, UNCHECKED)),
    ),
    ...GROWTHS.map(([large, usual]) =>
      atMost(large, "times the time per resource at 1,000", 1.3, seconds(large) / LARGE / (seconds(usual) / USUAL)),
    ),
    ...HUGE_GROWTHS.map(([huge, large]) =>
      atMost(huge, "times the time per resource at 10,000", 1.3, seconds(huge) / HUGE / (seconds(large) / LARGE)),
    ),
    ...(Object.entries(MEGABYTES) as [Step, number][]).map(([step, target]) =>
      atMost(step, "MB for the CLI and engine", target, results.median(step, PURLIN, "ownPeakBytes") / 1e6),
    ),
    atMost("raw", "ms of CPU per resource", 2, (results.median("raw", PURLIN, "ownCpuSeconds") * 1000) / LARGE),
  ].filter(({ measured }) => !Number.isNaN(measured));
}

export function holds({ bound, target, measured }: Verdict): boolean {
  return bound === "at least" ? measured >= target : measured <= target;
}
