import { randomUUID } from "node:crypto";
import { type EngineEvent, PurlinError, type SecretsProvider } from "@purlin/model";
import { isIsolated, type RunningComponent } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import { createClient, implement, type Listener, type Service } from "@purlin/protocol";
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
import type { Interruption, RunOptions } from "./options.js";

export type Deploy = (request: Partial<DeployRequest>, onEvent: (event: EngineEvent) => void) => Promise<DeployResult>;

/** The engine has stopped when this returns, so nothing more can reach the journal. */
export async function withEngine<T>(
  workspace: Workspace,
  key: SecretsManager | undefined,
  { program, previewOnly, ...interruption }: RunOptions & { readonly previewOnly?: boolean | undefined },
  work: (deploy: Deploy) => Promise<T>,
): Promise<T> {
  // Without its key, a secret that a provider returns could not be recorded, so nothing starts before that.
  // A preview records nothing, and need not spend a third of a second on a passphrase until it meets a secret.
  const canWait = previewOnly && key?.provider.type === "passphrase" && hasPassphrase(workspace.options.env);
  const [started, unlocked] = await Promise.allSettled([workspace.start("engine"), canWait || key?.unlock()]);
  if (started.status === "rejected") throw started.reason;
  const listeners: Listener[] = [];
  async function serve(service: Service): Promise<string> {
    const listener = await serveToComponents(workspace, service);
    listeners.push(listener);
    return listener.address;
  }
  try {
    if (unlocked.status === "rejected") throw unlocked.reason;
    const common = {
      secretsAddress: await serve(secretsService(workspace, key)),
      secretsProviderJson: JSON.stringify(key?.provider),
    };
    const clientAddress =
      program && (await serve((await import("../inline/host.js")).inlineHost(program, workspace.options.cwd)));
    return await work(({ project, ...request }, onEvent) => {
      const whole = {
        ...request,
        ...common,
        project: project && clientAddress ? { ...project, clientAddress } : project,
      };
      return deploy(workspace, started.value, whole, onEvent, interruption);
    });
  } finally {
    await started.value.stop();
    for (const listener of listeners) await listener.close();
  }
}

/** Otherwise it is asked for, which has to come before the display. */
function hasPassphrase({ PULUMI_CONFIG_PASSPHRASE, PULUMI_CONFIG_PASSPHRASE_FILE }: Environment): boolean {
  return PULUMI_CONFIG_PASSPHRASE !== undefined || Boolean(PULUMI_CONFIG_PASSPHRASE_FILE);
}

export function serveToComponents({ context }: Workspace, service: Service): Promise<Listener> {
  return context.network.listen([service], isIsolated(context) ? "token" : "memory");
}

function secretsService(workspace: Workspace, key: SecretsManager | undefined): Service {
  return implement(SecretsDefinition, {
    encrypt: async ({ plaintexts }) => ({
      ciphertexts: [...(await (key ?? openKey(workspace, undefined)).encrypt(plaintexts))],
    }),
    async decrypt({ secretsProviderJson: json, ciphertexts }) {
      const manager =
        key && json === JSON.stringify(key.provider)
          ? key
          : openKey(workspace, json ? (JSON.parse(json) as SecretsProvider) : undefined);
      return { plaintexts: [...(await manager.decrypt(ciphertexts))] };
    },
  });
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
