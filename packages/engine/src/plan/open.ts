import { createHash } from "node:crypto";
import {
  decryptSecrets,
  encryptSecrets,
  PurlinError,
  type SecretsProvider,
  stackUrn,
  type StoredDeployment,
} from "@purlin/model";
import type { Ports } from "../context/ports.js";
import type { Settings } from "../context/settings.js";
import { PlanEnforcer } from "./enforcer.js";
import { parsePlan, PLAN_VERSION, type StoredPlan } from "./format.js";
import { NO_PLAN, type Plan } from "./plan.js";
import { PlanRecorder } from "./recorder.js";

export interface OpenPlan {
  readonly plan: Plan;
  /** The text of the plan that this run has made. */
  readonly serialize?: () => Promise<string>;
}

export async function openPlan(settings: Settings, state: StoredDeployment, ports: Ports): Promise<OpenPlan> {
  const { planJson, generatePlan } = settings.options;
  const stack = stackUrn(settings.stack.project, settings.stack.stack);
  if (planJson !== "") {
    const saved = parsePlan(planJson);
    if (saved.stack !== stack || saved.state !== digestState(state)) {
      const cause =
        saved.stack === stack
          ? "the stack's state has changed since the plan was made"
          : "the plan is for another stack";
      throw new PurlinError("PLAN_STALE", cause, { hint: "Make a new one with `purlin preview --save-plan FILE`." });
    }
    return { plan: new PlanEnforcer(await decryptSecrets(saved, ports.decrypter(saved.secretsProvider))) };
  }
  if (!generatePlan) return { plan: NO_PLAN };
  const recorder = new PlanRecorder();
  const serialize = async (): Promise<string> => {
    const secretsProvider = settings.secretsProviderJson
      ? (JSON.parse(settings.secretsProviderJson) as SecretsProvider)
      : undefined;
    const plan: StoredPlan = {
      purlinPlan: PLAN_VERSION,
      stack,
      state: digestState(state),
      secretsProvider,
      resources: recorder.resources,
    };
    return `${JSON.stringify(await encryptSecrets(plan, ports.journal.encrypt), null, 2)}\n`;
  };
  return { plan: recorder, serialize };
}

function digestState({ resources = [] }: StoredDeployment): string {
  const hash = createHash("sha256");
  for (const resource of resources) hash.update(JSON.stringify(resource));
  return hash.digest("hex");
}
