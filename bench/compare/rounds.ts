// How a case is run. The contenders take turns at each step, so that a slow minute of the machine falls on all of them.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Env, Sandbox } from "../../e2e/support/sandbox.js";
import type { Cost } from "../meter.js";
import { type Contender, openProject, type Program } from "./projects.js";

export interface Field<Step extends string> {
  readonly purlin: Contender;
  readonly pulumi: Contender;
  readonly unchecked: Contender;
  /** In place of each case's own number. */
  readonly runs: number | undefined;
  record(step: Step, contender: Contender, cost: Cost): void;
}

export type Boxes = Map<Contender, Sandbox>;

export const UP: string[] = ["up", "--yes", "--skip-preview"];
export const DESTROY: string[] = ["destroy", "--yes", "--skip-preview"];
export const UNCHANGED: string[] = ["preview", "--expect-no-changes"];

export async function openEach(
  contenders: Contender[],
  open: (contender: Contender) => Promise<Sandbox>,
): Promise<Boxes> {
  const boxes: Boxes = new Map();
  for (const contender of contenders) boxes.set(contender, await open(contender));
  return boxes;
}

/** A stack of 10 resources for each tool. */
export function deployed(field: Field<never>, program: Program, env?: Env): Promise<Boxes> {
  return openEach([field.purlin, field.pulumi], async (contender) => {
    const box = await openProject(contender, program, 10, env);
    await box.ok(UP);
    return box;
  });
}

/** Each round takes every step in order. */
export async function rounds<Step extends string>(
  field: Field<Step>,
  usualRuns: number,
  boxes: Boxes,
  steps: Partial<Record<NoInfer<Step>, (box: Sandbox) => Promise<Cost>>>,
): Promise<void> {
  for (let round = 0; round < (field.runs ?? usualRuns); round++)
    for (const [step, take] of Object.entries(steps) as [Step, (box: Sandbox) => Promise<Cost>][])
      for (const [contender, box] of boxes) field.record(step, contender, await take(box));
}

/** Removes Purlin's caches and ts-node's. Those of the system, of Go and of Python stay, for both tools. */
export function clearCaches(box: Sandbox): void {
  for (const cache of [".pulumi/purlin", "tmp"]) rmSync(join(box.root, cache), { recursive: true, force: true });
  mkdirSync(join(box.root, "tmp"));
}
