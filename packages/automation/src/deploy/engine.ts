import { randomUUID } from "node:crypto";
import { type EngineEvent, PurlinError, type SecretsProvider } from "@purlin/model";
import { isIsolated, type RunningComponent } from "@purlin/plugin-kit";
import { createClient, implement, type Listener } from "@purlin/protocol";
import {
  DeploymentDefinition,
  type DeployRequest,
  type DeployResult,
  DeployStatus,
} from "@purlin/protocol/purlin/v1/deployment";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import type { SecretsManager } from "@purlin/secrets";
import { openKey } from "../keys.js";
import type { Workspace } from "../workspace.js";

export interface Interruption {
  /** Starts no further step, and waits for those in flight. */
  readonly signal?: AbortSignal | undefined;
  /** Gives up the steps in flight, which stay on record as pending. */
  readonly abandonSignal?: AbortSignal | undefined;
}

export type Deploy = (request: Partial<DeployRequest>, onEvent: (event: EngineEvent) => void) => Promise<DeployResult>;

/** The engine has stopped when this returns, so nothing more can reach the journal. */
export async function withEngine<T>(
  workspace: Workspace,
  key: SecretsManager,
  interruption: Interruption,
  work: (deploy: Deploy) => Promise<T>,
): Promise<T> {
  // Without its key, a secret that a provider returns could not be recorded, so nothing starts before that.
  const [started, unlocked] = await Promise.allSettled([workspace.start("engine"), key.unlock()]);
  if (started.status === "rejected") throw started.reason;
  let secrets: Listener | undefined;
  try {
    if (unlocked.status === "rejected") throw unlocked.reason;
    secrets = await serveSecrets(workspace, key);
    const common = { secretsAddress: secrets.address, secretsProviderJson: JSON.stringify(key.provider) };
    return await work((request, onEvent) =>
      deploy(workspace, started.value, { ...request, ...common }, onEvent, interruption),
    );
  } finally {
    await started.value.stop();
    await secrets?.close();
  }
}

function serveSecrets(workspace: Workspace, key: SecretsManager): Promise<Listener> {
  const service = implement(SecretsDefinition, {
    encrypt: async ({ plaintexts }) => ({ ciphertexts: [...(await key.encrypt(plaintexts))] }),
    async decrypt({ secretsProviderJson: json, ciphertexts }) {
      const manager =
        json === JSON.stringify(key.provider)
          ? key
          : openKey(workspace, json ? (JSON.parse(json) as SecretsProvider) : undefined);
      return { plaintexts: [...(await manager.decrypt(ciphertexts))] };
    },
  });
  return workspace.context.network.listen([service], isIsolated(workspace.context) ? "token" : "memory");
}

async function deploy(
  workspace: Workspace,
  engine: RunningComponent,
  request: Partial<DeployRequest>,
  onEvent: (event: EngineEvent) => void,
  { signal, abandonSignal }: Interruption,
): Promise<DeployResult> {
  const cancelled = {
    status: DeployStatus.DEPLOY_STATUS_CANCELLED,
    resourceChanges: {},
    planJson: "",
    error: undefined,
  };
  if (signal?.aborted) return cancelled;
  const runId = randomUUID();
  const channel = workspace.context.network.connect(engine.address);
  const client = createClient(DeploymentDefinition, channel);
  const interrupt = (): void => void client.interrupt({ runId }).catch(() => undefined);
  let result: DeployResult | undefined;
  let isRunning = false;
  try {
    for await (const { payload } of client.deploy({ ...request, runId }, { signal: abandonSignal })) {
      // The engine knows the run only from its first event on.
      if (!isRunning && signal?.aborted) interrupt();
      else if (!isRunning) signal?.addEventListener("abort", interrupt);
      isRunning = true;
      if (payload?.$case === "result") result = payload.value;
      else if (payload) onEvent(JSON.parse(payload.value) as EngineEvent);
    }
  } catch (error) {
    if (abandonSignal?.aborted) return cancelled;
    throw new PurlinError("ENGINE_FAILED", `the engine stopped unexpectedly: ${(error as Error).message}`, {
      cause: error,
      hint: "All that it finished is recorded. Run the command again.",
    });
  } finally {
    signal?.removeEventListener("abort", interrupt);
    channel.close();
  }
  return result ?? cancelled;
}
