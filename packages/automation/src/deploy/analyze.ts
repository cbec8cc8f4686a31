import {
  decryptSecrets,
  isPurlinError,
  MASKED_SECRET,
  parseUrn,
  type StoredDeployment,
  verifyIntegrity,
} from "@purlin/model";
import { implement, toStateChunks } from "@purlin/protocol";
import { BackendDefinition } from "@purlin/protocol/purlin/v1/backend";
import { DeployOptions, type DeployRequest, Operation, Project } from "@purlin/protocol/purlin/v1/deployment";
import type { SecretsManager } from "@purlin/secrets";
import { decryptState } from "../keys.js";
import type { OptionsOf } from "@purlin/spec";
import type { Stack } from "../stack.js";
import type { Workspace } from "../workspace.js";
import { type EngineSettings, serveToComponents, withEngine } from "./engine.js";
import type { DeployOutcome, RunOptions } from "./options.js";
import { outcomeOf } from "./outcome.js";
import { prepare, readPolicyPacks } from "./request.js";
import { type Running, running } from "./running.js";

export type AnalyzeOptions = OptionsOf<"policy analyze"> & Omit<RunOptions, "confirm" | "program">;

/** Checks a stack's state against policy packs. A mandatory violation fails it. */
export function analyze(stack: Stack, options: AnalyzeOptions): Running {
  return running(options, async (given) => {
    const { request, key, environment } = await prepare(stack, given, false);
    return runAnalysis(stack.workspace, key, request, { ...given, files: environment?.files });
  });
}

/** Checks an export against policy packs. If its key is not available, the policies see each secret as `[secret]`. */
export function analyzeExport(workspace: Workspace, state: StoredDeployment, options: AnalyzeOptions): Running {
  return running(options, async (given) => {
    verifyIntegrity(state);
    const plain = await decryptState(workspace, state, state).catch((error: unknown) => {
      if (!isPurlinError(error)) throw error;
      workspace.notify(`the policies see no secret, because ${error.message}`);
      return decryptSecrets(state, (texts) => Promise.resolve(texts.map(() => JSON.stringify(MASKED_SECRET))));
    });
    const urn = state.resources?.[0]?.urn;
    const { project = "project", stack = "stack" } = urn ? parseUrn(urn) : {};
    const policyPacks = await readPolicyPacks(workspace, given);
    const backend = await serveToComponents(
      workspace,
      implement(BackendDefinition, { readState: () => toStateChunks(plain) }),
    );
    const request = {
      policyPacks,
      stack: { organization: "organization", project, stack },
      project: Project.create(),
      environment: workspace.context.env,
      backendAddress: backend.address,
    };
    return runAnalysis(workspace, undefined, request, given).finally(() => backend.close());
  });
}

function runAnalysis(
  workspace: Workspace,
  key: SecretsManager | undefined,
  request: Partial<DeployRequest>,
  options: AnalyzeOptions & EngineSettings,
): Promise<DeployOutcome> {
  const whole = { ...request, operation: Operation.OPERATION_ANALYZE, dryRun: true, options: DeployOptions.create() };
  return withEngine(workspace, key, options, async (engine) =>
    outcomeOf(await engine.run(whole, (event) => options.onEvent?.(event, "preview")), "analysis"),
  );
}
