// One saved plan for a set: that of each stack, by its name.
import { isJsonObject, mapValues, PurlinError } from "@purlin/model";

const VERSION = 1;

/** A stack that could not be previewed has no plan. */
export type Plans = ReadonlyMap<string, string | undefined>;

export function formatPlans(plans: Plans): string {
  const stacks = [...plans]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, json]) => [name, JSON.parse(json ?? "null") as unknown] as const);
  return `${JSON.stringify({ purlinPlanSet: VERSION, stacks: Object.fromEntries(stacks) }, null, 2)}\n`;
}

export function parsePlans(text: string): Plans {
  let plan: unknown;
  try {
    plan = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    plan = undefined;
  }
  if (isJsonObject(plan) && plan.purlinPlanSet === VERSION && isJsonObject(plan.stacks)) {
    const texts = mapValues(plan.stacks, (each) => JSON.stringify(each));
    return new Map(Object.entries(texts).map(([name, json]) => [name, json === "null" ? undefined : json]));
  }
  throw new PurlinError("PLAN_INVALID", `the file is not a plan for a set of stacks, of version ${VERSION}`, {
    hint: "Make one with `purlin preview --all --save-plan FILE`.",
  });
}
