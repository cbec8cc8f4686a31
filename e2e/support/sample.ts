// Tests that take too long for CI run a sample of their cases. The commit chooses it, so every case gets its turn.
import { spawnSync } from "node:child_process";

/** With PURLIN_LONG=1, every case runs. */
export const IS_LONG: boolean = Boolean(process.env.PURLIN_LONG);

let chosen: number | undefined;

/** `PURLIN_SAMPLE`, or else a number from the commit's hash. The first call prints how to repeat it. */
export function sampleNumber(): number {
  if (chosen !== undefined) return chosen;
  const given = process.env.PURLIN_SAMPLE;
  if (given && !/^\d{1,9}$/.test(given)) throw new Error("PURLIN_SAMPLE has to be a whole number of up to nine digits");
  chosen = given ? Number(given) : numberOfCommit();
  process.stderr.write(`Running a sample. To repeat it, set PURLIN_SAMPLE=${chosen}\n`);
  return chosen;
}

/** One in every `step`, even in a long run. `step` consecutive sample numbers cover all items. */
export function rotatingSample<T>(items: readonly T[], step: number): T[] {
  return items.filter((_, index) => index % step === sampleNumber() % step);
}

/** One in every `step`, or all in a long run. */
export function sampleOf<T>(items: readonly T[], step: number): T[] {
  return IS_LONG ? [...items] : rotatingSample(items, step);
}

/** 0 outside a git repository. */
function numberOfCommit(): number {
  const { status, stdout } = spawnSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" });
  return status === 0 ? parseInt(stdout.slice(0, 5), 16) : 0;
}
