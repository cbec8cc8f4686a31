// A plan notes a digest of each value that the stack's environment gave, so that a change shows before any step runs.
// The digests are encrypted, since one of a short secret could be reversed.
import { isJsonObject, PurlinError, type SecretsProvider } from "@purlin/model";
import type { SecretsManager } from "@purlin/secrets";
import type { StackEnvironment } from "../environments/for-stack.js";
import { openKey } from "../keys.js";
import type { Workspace } from "../workspace.js";

interface Noted {
  readonly secretsProvider?: SecretsProvider;
  readonly digests?: string;
}

const MOST_NAMED = 5;

export async function addEnvironmentToPlan(
  planJson: string,
  environment: StackEnvironment,
  key: SecretsManager,
): Promise<string> {
  const [digests] = await key.encrypt([JSON.stringify(environment.digests())]);
  const plan = { ...(JSON.parse(planJson) as object), environment: { secretsProvider: key.provider, digests } };
  return `${JSON.stringify(plan, null, 2)}\n`;
}

export async function assertEnvironmentAsPlanned(
  workspace: Workspace,
  planJson: string,
  environment: StackEnvironment | undefined,
): Promise<void> {
  let plan: unknown;
  try {
    plan = JSON.parse(planJson.replace(/^\uFEFF/, ""));
  } catch {
    // The engine says what is wrong with it.
    return;
  }
  if (!isJsonObject(plan) || plan.purlinPlan === undefined) return;
  const { secretsProvider, digests } = (plan.environment ?? {}) as Noted;
  const [json = "{}"] = typeof digests === "string" ? await openKey(workspace, secretsProvider).decrypt([digests]) : [];
  const [planned, actual = {}] = [JSON.parse(json) as Record<string, string>, environment?.digests()];
  const changed = Object.keys({ ...planned, ...actual }).filter((path) => planned[path] !== actual[path]);
  if (changed.length === 0) return;
  const more = changed.length > MOST_NAMED ? ` and ${changed.length - MOST_NAMED} more` : "";
  throw new PurlinError(
    "PLAN_VIOLATED",
    `the environment has changed since the plan, in ${changed.slice(0, MOST_NAMED).join(", ")}${more}`,
    {
      hint: "Review a new plan from `purlin preview --save-plan FILE`.",
    },
  );
}
