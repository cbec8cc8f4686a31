import { LARGE, type Step, STEPS, USUAL } from "./cases.js";
import { PURLIN, type Results } from "./results.js";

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
};
const GROWTHS = [
  ["createLarge", "create"],
  ["sameLarge", "same"],
  ["destroyLarge", "destroy"],
] as const;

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
    ...GROWTHS.flatMap(([large, usual]) => [
      atMost(large, "times the time per resource at 1,000", 1.3, seconds(large) / LARGE / (seconds(usual) / USUAL)),
      atMost(large, "MB for the CLI and engine", 1000, results.median(large, PURLIN, "ownPeakBytes") / 1e6),
    ]),
    atMost("raw", "ms of CPU per resource", 2, (results.median("raw", PURLIN, "ownCpuSeconds") * 1000) / LARGE),
  ].filter(({ measured }) => !Number.isNaN(measured));
}

export function holds({ bound, target, measured }: Verdict): boolean {
  return bound === "at least" ? measured >= target : measured <= target;
}
