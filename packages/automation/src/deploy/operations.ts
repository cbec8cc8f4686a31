import { type EngineEvent, PurlinError, type StepOp } from "@purlin/model";
import {
  DeployOptions as EngineOptions,
  type DeployResult,
  DeployStatus,
  ImportSpec as EngineImportSpec,
  Operation,
} from "@purlin/protocol/purlin/v1/deployment";
import { describeStack, type Stack } from "../stacks.js";
import { type Hold, holding } from "../state/hold.js";
import { type Deploy, type Interruption, withEngine } from "./engine.js";
import { prepare } from "./request.js";

type Loose<T> = { readonly [K in keyof T]?: T[K] | undefined };

export interface DeployOptions extends Loose<EngineOptions>, Interruption {
  readonly onEvent?: ((event: EngineEvent, phase: "preview" | "update") => void) | undefined;
  /** Runs a preview first, under the lock, and goes on only if this returns. */
  readonly confirm?: ((preview: DeployOutcome) => Promise<void>) | undefined;
  /** Changes nothing, and takes no lock. */
  readonly previewOnly?: boolean | undefined;
  readonly expectNoChanges?: boolean | undefined;
  readonly message?: string | undefined;
  readonly waitForLockSeconds?: number | undefined;
  /** The address of a language host that is running already. */
  readonly client?: string | undefined;
}

export interface DeployOutcome {
  readonly resourceChanges: Readonly<Partial<Record<StepOp, number>>>;
  /** With `generatePlan`. */
  readonly planJson: string;
}

export type ImportSpec = Pick<EngineImportSpec, "type" | "name"> & Loose<EngineImportSpec>;

export function up(stack: Stack, options: DeployOptions = {}): Promise<DeployOutcome> {
  return operate(stack, Operation.OPERATION_UPDATE, "update", options);
}

export function preview(stack: Stack, options: DeployOptions = {}): Promise<DeployOutcome> {
  return up(stack, { ...options, previewOnly: true });
}

export function destroy(stack: Stack, options: DeployOptions = {}): Promise<DeployOutcome> {
  return operate(stack, Operation.OPERATION_DESTROY, "destroy", options);
}

export function refresh(stack: Stack, options: DeployOptions = {}): Promise<DeployOutcome> {
  return operate(stack, Operation.OPERATION_REFRESH, "refresh", options);
}

export function importResources(
  stack: Stack,
  imports: readonly ImportSpec[],
  options: DeployOptions = {},
): Promise<DeployOutcome> {
  return operate(stack, Operation.OPERATION_IMPORT, "resource-import", options, imports);
}

async function operate(
  stack: Stack,
  operation: Operation,
  kind: string,
  options: DeployOptions,
  imports: readonly ImportSpec[] = [],
): Promise<DeployOutcome> {
  const { workspace } = stack;
  const runsProgram = operation === Operation.OPERATION_UPDATE || options.runProgram === true;
  const { request, key, configJson, tags, saveKey } = await prepare(stack, runsProgram, options.client);
  const engineOptions = EngineOptions.fromPartial({
    ...options,
    refresh: options.refresh ?? workspace.project?.alwaysRefresh,
  });
  const whole = {
    ...request,
    operation,
    options: engineOptions,
    imports: imports.map((spec) => EngineImportSpec.fromPartial(spec)),
  };

  async function run(deploy: Deploy, hold?: Hold): Promise<DeployOutcome> {
    const phase = hold ? "update" : "preview";
    if (hold) hold.outcome = { succeeded: false };
    const result = await deploy({ ...whole, dryRun: !hold, updateId: hold?.updateId }, (event) =>
      options.onEvent?.(event, phase),
    );
    if (hold)
      hold.outcome = {
        succeeded: result.status === DeployStatus.DEPLOY_STATUS_SUCCEEDED,
        resourceChanges: result.resourceChanges,
      };
    return outcomeOf(result, hold ? kind.replace("resource-", "") : phase, options);
  }

  if (options.previewOnly) return withEngine(workspace, key, options, run);
  const { message, waitForLockSeconds, signal, disableIntegrityChecking: allowInvalid } = options;
  return holding(stack, { kind, message, configJson, waitForLockSeconds, signal, allowInvalid }, (hold) =>
    withEngine(workspace, key, options, async (deploy) => {
      if (options.confirm) await options.confirm(await run(deploy));
      await saveKey();
      if (tags)
        await stack.backend.client.setTags({
          name: stack.name,
          tags: { ...(await describeStack(stack)).tags, ...tags },
        });
      return run(deploy, hold);
    }),
  );
}

function outcomeOf(
  { status, error, resourceChanges, planJson }: DeployResult,
  what: string,
  options: DeployOptions,
): DeployOutcome {
  if (status === DeployStatus.DEPLOY_STATUS_CANCELLED) throw new PurlinError("CANCELLED", `${what} cancelled`);
  if (status !== DeployStatus.DEPLOY_STATUS_SUCCEEDED) {
    const cause = error && new PurlinError(error.code, error.message, { hint: error.hint || undefined });
    // A preview takes no lock, so it is the engine that meets these first. They have exit codes of their own.
    if (cause?.code === "STACK_NOT_FOUND" || cause?.code === "STORE_DENIED") throw cause;
    throw new PurlinError("DEPLOYMENT_FAILED", `${what} failed`, { cause });
  }
  if (options.expectNoChanges && Object.keys(resourceChanges).some((op) => op !== "same" && op !== "read")) {
    throw new PurlinError(
      "UNEXPECTED_CHANGES",
      `no changes were expected but changes ${what === "preview" ? "were proposed" : "occurred"}`,
    );
  }
  return { resourceChanges, planJson };
}
