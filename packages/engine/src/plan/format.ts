import {
  isJsonObject,
  type JsonObject,
  type PropertyMap,
  PurlinError,
  type ResourceState,
  type SecretsProvider,
  type StepOp,
  tryParseProviderReference,
} from "@purlin/model";
import type { Step } from "../events/step.js";

export const PLAN_VERSION = 1;

/** `delete-first` is the deletion of a delete-before-replace. */
export type PlannedOp = StepOp | "delete-first";

export interface PlannedResource {
  ops: PlannedOp[];
  /** Base64. */
  seed?: string;
  /** What the program asked for, in stored form: see `goalOf`. */
  goal?: JsonObject;
}

export interface StoredPlan {
  readonly purlinPlan: typeof PLAN_VERSION;
  /** The root URN of the stack, and a digest of the state that the preview saw. */
  readonly stack: string;
  readonly state: string;
  readonly secretsProvider?: SecretsProvider | undefined;
  readonly resources: Readonly<Record<string, PlannedResource>>;
}

export function plannedOp(step: Step): PlannedOp {
  return step.early ? "delete-first" : step.op;
}

/** The inputs, and the options that decide where an object goes and what may happen to it. */
export function goalOf({
  inputs = {},
  parent,
  provider,
  protect,
  retainOnDelete,
  deletedWith,
}: ResourceState): PropertyMap {
  return {
    inputs,
    parent: parent ?? null,
    provider: tryParseProviderReference(provider ?? "")?.urn ?? null,
    protect: protect ?? false,
    retainOnDelete: retainOnDelete ?? false,
    deletedWith: deletedWith ?? null,
  };
}

export function parsePlan(text: string): StoredPlan {
  const hint = "Make one with `purlin preview --save-plan FILE`. Pulumi's plan files have another format.";
  let plan: unknown;
  try {
    plan = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    throw new PurlinError("PLAN_INVALID", "the plan is not JSON", { hint });
  }
  const isResource = (resource: unknown): boolean => isJsonObject(resource) && Array.isArray(resource.ops);
  if (
    isJsonObject(plan) &&
    plan.purlinPlan === PLAN_VERSION &&
    isJsonObject(plan.resources) &&
    Object.values(plan.resources).every(isResource)
  ) {
    return plan as unknown as StoredPlan;
  }
  throw new PurlinError("PLAN_INVALID", `the file is not a Purlin plan of version ${PLAN_VERSION}`, { hint });
}
