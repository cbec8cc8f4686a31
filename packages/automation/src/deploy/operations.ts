import { CARRIED_PREVIEW_VARIABLE, type PlannedOutputs, PurlinError } from "@purlin/model";
import { ignoreUnimplemented } from "@purlin/protocol";
import {
  DeployOptions as EngineOptions,
  DeployStatus,
  ImportSpec as EngineImportSpec,
  Operation,
} from "@purlin/protocol/purlin/v1/deployment";
import type { ImportSpec } from "@purlin/package-tools";
import { planToFollow, planToSave } from "../plan-encryption.js";
import { installRequiredPolicyPacks } from "../policies/required.js";
import type { Stack } from "../stack.js";
import { assertEncryptedIfRequired } from "../state-key.js";
import { removeStack } from "../stacks/life-cycle.js";
import { assertNotMigrated } from "../stacks/migrated.js";
import { describeProgram } from "../stacks/program.js";
import { setTags } from "../stacks/tags.js";
import { type OpenUpdate, withUpdate } from "../state/update.js";
import { warnOfSavedOutcomes } from "../state/saved-outcomes.js";
import { type Engine, withEngine } from "./engine.js";
import { EventRelay, PreviewRelay } from "./event-relay.js";
import { describeOrigin } from "./origin.js";
import type {
  AnyOptions,
  DeployOutcome,
  DestroyOptions,
  ImportOptions,
  PreviewOptions,
  RefreshOptions,
  UpOptions,
} from "./options.js";
import { outcomeOf } from "./outcome.js";
import { addEnvironmentToPlan, assertEnvironmentAsPlanned } from "./planned-environment.js";
import { PreviewReport } from "./preview-report.js";
import { prepare } from "./request.js";
import { type Running, running } from "./running.js";

/** Creates, updates and deletes objects until the stack matches its program. */
export function up(stack: Stack, options: UpOptions = {}): Running {
  return running(options, (given) => runOperation(stack, Operation.OPERATION_UPDATE, "update", given));
}

/** Reports what `up` would do. It changes nothing, and takes no lock. */
export function preview(stack: Stack, options: PreviewOptions = {}): Running {
  return up(stack, { ...options, previewOnly: true });
}

/** Deletes the stack's objects. */
export function destroy(stack: Stack, options: DestroyOptions = {}): Running {
  return running(options, async (given) => {
    const outcome = await runOperation(stack, Operation.OPERATION_DESTROY, "destroy", given);
    if (options.remove && !options.previewOnly) await removeStack(stack);
    return outcome;
  });
}

/** Reads each object again, and corrects the state. */
export function refresh(stack: Stack, options: RefreshOptions = {}): Running {
  return running(options, (given) => runOperation(stack, Operation.OPERATION_REFRESH, "refresh", given));
}

/** Adopts objects that exist already. */
export function importResources(stack: Stack, imports: readonly ImportSpec[], options: ImportOptions = {}): Running {
  return running(options, async (given) => {
    const { withDeclaredPackages } = await import("@purlin/package-tools");
    const specs = await withDeclaredPackages(stack.workspace, imports, given);
    return runOperation(stack, Operation.OPERATION_IMPORT, "resource-import", given, specs);
  });
}

/** Runs a preview with no lock. Or takes the lock, previews if there is a `confirm` or `strict`, and updates. */
async function runOperation(
  stack: Stack,
  operation: Operation,
  kind: string,
  options: AnyOptions,
  imports: readonly ImportSpec[] = [],
): Promise<DeployOutcome> {
  const { workspace } = stack;
  const runsProgram = operation === Operation.OPERATION_UPDATE || options.runProgram === true;
  const planJson = options.planJson && (await planToFollow(stack, options.planJson));
  const engineOptions = engineOptionsOf(stack, { ...options, planJson });
  const requiredPacks =
    operation === Operation.OPERATION_UPDATE ? await installRequiredPolicyPacks(stack, { signal: options.signal }) : [];
  const [{ request, key, environment, configJson, tags, saveKey }, origin, program] = await Promise.all([
    prepare(stack, options, runsProgram, requiredPacks),
    options.previewOnly ? undefined : describeOrigin(workspace, options),
    options.previewOnly ? undefined : describeProgram(stack),
    options.previewOnly && stack.backend.client.checkPreview(stack.name).catch(ignoreUnimplemented),
    options.previewOnly && assertEncryptedIfRequired(stack),
    options.previewOnly && warnOfSavedOutcomes(stack),
  ]);
  if (planJson) await assertEnvironmentAsPlanned(workspace, planJson, environment);
  const settings = { ...options, files: environment?.files, set: stack.set };
  const whole = { ...request, operation, imports: imports.map((spec) => EngineImportSpec.fromPartial(spec)) };
  const report = options.previewOnly ? new PreviewReport(stack, engineOptions.showSecrets) : undefined;

  async function runPhase(
    engine: Engine,
    update?: OpenUpdate,
    changes: Partial<EngineOptions> = {},
    held: OpenUpdate | undefined = update,
  ): Promise<DeployOutcome> {
    const phase = update ? "update" : "preview";
    if (update) update.outcome = { succeeded: false };
    const phased = {
      ...whole,
      options: { ...engineOptions, ...changes },
      environment: { ...whole.environment, ...(stack.set && !update && { [CARRIED_PREVIEW_VARIABLE]: "1" }) },
      dryRun: !update,
      updateId: held?.updateId,
      outcomesFile: update?.outcomesFile,
    };
    const Relay = update ? EventRelay : PreviewRelay;
    const relay = held && stack.backend.info.keepsEvents ? new Relay(held, engineOptions.showSecrets) : undefined;
    const result = await engine
      .run(phased, (event) => {
        relay?.add(event);
        report?.add(event);
        options.onEvent?.(event, phase);
      })
      .finally(() => relay?.flush());
    if (update)
      update.outcome = {
        succeeded: result.status === DeployStatus.DEPLOY_STATUS_SUCCEEDED,
        resourceChanges: result.resourceChanges,
      };
    if (result.plannedOutputsJson) stack.set?.onPlanned(JSON.parse(result.plannedOutputsJson) as PlannedOutputs);
    return outcomeOf(result, update ? kind.replace("resource-", "") : phase, options.expectNoChanges);
  }

  if (options.previewOnly) {
    const outcome = await withEngine(workspace, key, settings, runPhase).finally(() => report?.send());
    if (!outcome.planJson) return outcome;
    const plan = environment ? await addEnvironmentToPlan(outcome.planJson, environment, key) : outcome.planJson;
    return { ...outcome, planJson: await planToSave(stack, plan) };
  }
  // Deriving a passphrase's key is slow, so it runs beside taking the lock. `withEngine` reports its failure.
  if (key?.provider.type === "passphrase" && workspace.keyring.hasPassphrase) key.unlock().catch(() => undefined);
  const { waitForLockSeconds, signal, confirm, strict } = options;
  const named = environment && { "stack.environments": JSON.stringify(environment.imports.map((id) => ({ id }))) };
  const recorded = { ...origin, environment: { ...origin?.environment, ...named } };
  const policyPacks = requiredPacks.map(({ fingerprint }) => fingerprint);
  return withUpdate(
    stack,
    { kind, ...recorded, program, configJson, policyPacks, waitForLockSeconds, signal },
    (update) =>
      withEngine(workspace, key, settings, async (engine) => {
        // Under the lock, which a migration holds until it has marked the original.
        await assertNotMigrated(stack);
        const previewed =
          confirm || strict ? await runPhase(engine, undefined, { generatePlan: strict === true }, update) : undefined;
        if (previewed) await confirm?.(previewed);
        await saveKey();
        if (tags) await setTags(stack, tags);
        return runPhase(engine, update, strict ? { planJson: previewed?.planJson } : {});
      }),
  );
}

function engineOptionsOf({ workspace }: Stack, options: AnyOptions): EngineOptions {
  const { targets = [], replaces = [], excludes = [], targetReplaces = [] } = options;
  const lists = {
    targets: [...targets, ...targetReplaces],
    replaces: [...replaces, ...targetReplaces],
    excludes: [...excludes],
  };
  for (const flag of ["target", "exclude"] as const) {
    if (options[`${flag}Dependents`] && lists[`${flag}s`].length === 0)
      throw new PurlinError("USAGE", `--${flag}-dependents needs --${flag}`);
  }
  const undebuggable = options.attachDebugger?.find((what) => !/^(all|program|plugins|plugin:.+)$/.test(what));
  if (undebuggable !== undefined)
    throw new PurlinError("USAGE", "--attach-debugger has to be all, program, plugins or plugin:NAME");
  return EngineOptions.fromPartial({
    ...options,
    ...lists,
    attachDebugger: [...(options.attachDebugger ?? [])],
    refresh: options.refresh ?? workspace.project?.alwaysRefresh,
    disableIntegrityChecking: workspace.options.disableIntegrityChecking,
  });
}
