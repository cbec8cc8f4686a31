import { PurlinError } from "@purlin/model";
import { encryptPlanUnder, parsePlanFile } from "../plan-encryption.js";
import { formatPlans, parsePlans } from "../sets/plan.js";
import { fullName, type Stack } from "../stack.js";
import { dataKeyOf } from "../state-key.js";

/** Encrypts a plan that was saved before its stack was encrypted. In the plan of a set, it encrypts this stack's part. */
export async function encryptPlan(stack: Stack, planJson: string): Promise<string> {
  const plan = parsePlanFile(planJson);
  if (plan?.purlinEncryptedPlan !== undefined) return planJson;
  if (plan?.purlinPlanSet !== undefined) {
    const plans = new Map(parsePlans(planJson));
    const { project, stack: short } = stack.name;
    const name = [fullName(stack.name), `${project}/${short}`].find((each) => plans.has(each));
    if (name === undefined) throw new PurlinError("PLAN_INVALID", `the plan has no part for ${fullName(stack.name)}`);
    const own = plans.get(name);
    return formatPlans(plans.set(name, own && (await encryptPlan(stack, own))));
  }
  if (plan?.purlinPlan === undefined) throw new PurlinError("PLAN_INVALID", "the file is not a plan of Purlin's");
  const key = await dataKeyOf(stack);
  if (!key) throw new PurlinError("ENCRYPTION_REQUIRED", `the state of ${fullName(stack.name)} is not encrypted`);
  return encryptPlanUnder(stack, key, planJson);
}
