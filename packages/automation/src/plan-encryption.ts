// The plan of an encrypted stack is encrypted under its data key. It stays JSON, so that the plan of a set can hold it.
import { isDeepStrictEqual } from "node:util";
import {
  type Binding,
  decryptObject,
  encryptObject,
  isJsonObject,
  isUnreadableState,
  type JsonObject,
  PurlinError,
  type StateKey,
} from "@purlin/model";
import { fullName, type Stack } from "./stack.js";
import { assertKeyFits, dataKeyOf, unwrapDataKey } from "./state-key.js";

const VERSION = 1;

export async function encryptPlanUnder(stack: Stack, key: StateKey, planJson: string): Promise<string> {
  await assertKeyFits(stack, key);
  const dataKey = await unwrapDataKey(stack.workspace, key);
  const data = encryptObject(Buffer.from(planJson), dataKey, { ...bindingOf(stack), key }).toString("base64");
  return `${JSON.stringify({ purlinEncryptedPlan: VERSION, data }, null, 2)}\n`;
}

/** Encrypts the plan if the stack is encrypted. */
export async function planToSave(stack: Stack, planJson: string): Promise<string> {
  const key = await dataKeyOf(stack);
  return key ? encryptPlanUnder(stack, key, planJson) : planJson;
}

/** Gives the plan in plaintext. An encrypted stack takes only a plan that is under its present key. */
export async function planToFollow(stack: Stack, planJson: string): Promise<string> {
  const [plan, key] = [parsePlanFile(planJson), await dataKeyOf(stack)];
  // The engine says what is wrong with a file that is no plan.
  if (!plan || (plan.purlinEncryptedPlan === undefined && !key)) return planJson;
  if (plan.purlinEncryptedPlan === undefined) {
    throw new PurlinError("PLAN_INVALID", "the plan is in plaintext, but the stack is encrypted", {
      hint: "Make a new one. If you trust this one, encrypt it with `purlin stack encrypt --plan FILE`.",
    });
  }
  if (plan.purlinEncryptedPlan !== VERSION || typeof plan.data !== "string")
    throw new PurlinError("PLAN_INVALID", `the file is not an encrypted plan of version ${VERSION}`);
  const unwrap = (own: StateKey): Promise<Buffer> => {
    if (!key || isDeepStrictEqual(own, key)) return unwrapDataKey(stack.workspace, own);
    throw new PurlinError("PLAN_INVALID", "the plan is under a key that the stack no longer has");
  };
  try {
    return (await decryptObject(Buffer.from(plan.data, "base64"), "the plan", bindingOf(stack), unwrap)).toString();
  } catch (error) {
    throw isUnreadableState(error) ? new PurlinError("PLAN_INVALID", error.message) : error;
  }
}

export function parsePlanFile(text: string): JsonObject | undefined {
  try {
    const plan: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    return isJsonObject(plan) ? plan : undefined;
  } catch {
    return undefined;
  }
}

function bindingOf({ name }: Stack): Binding {
  return { stack: fullName(name), kind: "plan", place: "" };
}
