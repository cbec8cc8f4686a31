import { randomUUID } from "node:crypto";
import { type EngineEvent, PurlinError, type SecretsProvider } from "@purlin/model";
import { isIsolated } from "@purlin/plugin-host";
import {
  type Channel,
  createClient,
  fromEventMessage,
  implement,
  type Listener,
  type Service,
  UNENCODED,
} from "@purlin/protocol";
import {
  DeploymentDefinition,
  type DeployRequest,
  type DeployResult,
  DeployStatus,
  StackSetDefinition,
} from "@purlin/protocol/purlin/v1/deployment";
import { SecretsDefinition } from "@purlin/protocol/purlin/v1/secrets";
import type { SecretsManager } from "@purlin/secrets";
import { withFiles } from "../environments/temporary-files.js";
import { openKey } from "../keys.js";
import type { SetLink } from "../stack.js";
import type { Workspace } from "../workspace.js";
import type { AnyOptions, RunOptions } from "./options.js";
import { servePackages } from "./package-services.js";

/** An engine that has been started for one operation. */
export interface Engine {
  /** Runs one preview or one update. */
  run(request: Partial<DeployRequest>, onEvent: (event: EngineEvent) => void): Promise<DeployResult>;
}

export interface EngineSettings extends RunOptions, Pick<AnyOptions, "previewOnly" | "frozen"> {
  /** The contents of temporary files, by the variables that get their paths. */
  readonly files?: Readonly<Record<string, string>> | undefined;
  readonly set?: SetLink | undefined;
}

/** Starts the engine and the services that it calls. It has stopped when this returns, so nothing more can reach the journal. */
export async function withEngine<T>(
  workspace: Workspace,
  key: SecretsManager | undefined,
  { program, previewOnly, frozen, files, set, ...interruption }: EngineSettings,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  // An update unlocks the key first: without it, a secret that a provider returns could not be recorded.
  // A preview records nothing, so it derives a passphrase's key, which is slow, only when it meets a secret.
  // But a question for the passphrase has to come before the display starts.
  const canWait = previewOnly && key?.provider.type === "passphrase" && workspace.keyring.hasPassphrase;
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
    const packages = await servePackages(workspace, frozen);
    listeners.push(packages);
    const common = {
      packagesAddress: packages.address,
      secretsAddress: await serve(secretsService(workspace, key)),
      stackSetAddress: set ? await serve(setService(set)) : "",
      secretsProviderJson: JSON.stringify(key?.provider),
    };
    const clientAddress =
      program && (await serve((await import("../inline/host.js")).inlineHost(program, workspace.options.cwd)));
    const { address } = started.value;
    return await withFiles(workspace, files, (paths) =>
      work({
        run({ project, ...request }, onEvent) {
          const whole = {
            ...request,
            ...common,
            environment: { ...request.environment, ...paths },
            project: project && clientAddress ? { ...project, clientAddress } : project,
          };
          return callEngine(workspace.context.network.connect(address), whole, onEvent, interruption);
        },
      }),
    );
  } finally {
    await started.value.stop();
    for (const listener of listeners) await listener.close();
  }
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

function setService(set: SetLink): Service {
  return implement(StackSetDefinition, {
    awaitUpstream: async (name) => ({ plannedOutputsJson: JSON.stringify(await set.awaitUpstream(name)) }),
    awaitDependents: async ({ hasFailed }) => ({ withheldBecause: await set.awaitDependents(hasFailed) }),
  });
}

/** A reader that has stopped must not keep an interrupted run from ending. */
async function untilInterrupted(waiting: Promise<void>, signals: readonly (AbortSignal | undefined)[]): Promise<void> {
  if (signals.some((signal) => signal?.aborted)) return;
  let wake = (): void => undefined;
  const interrupted = new Promise<void>((resolve) => (wake = resolve));
  for (const signal of signals) signal?.addEventListener("abort", wake);
  await Promise.race([waiting, interrupted]);
  for (const signal of signals) signal?.removeEventListener("abort", wake);
}

/** Makes the gRPC call, passes its events on, and closes the channel. */
async function callEngine(
  channel: Channel,
  request: Partial<DeployRequest>,
  onEvent: (event: EngineEvent) => void,
  { signal, abandonSignal, whenReady }: RunOptions,
): Promise<DeployResult> {
  const cancelled = {
    status: DeployStatus.DEPLOY_STATUS_CANCELLED,
    resourceChanges: {},
    planJson: "",
    plannedOutputsJson: "",
    error: undefined,
  };
  const runId = randomUUID();
  const client = createClient(DeploymentDefinition, channel);
  const interrupt = (): void => void client.interrupt({ runId }).catch(() => undefined);
  let result: DeployResult | undefined;
  let isRunning = false;
  try {
    if (signal?.aborted) return cancelled;
    for await (const { payload, largeTexts } of client.deploy(
      { ...request, runId },
      { ...UNENCODED, signal: abandonSignal },
    )) {
      // The engine can be interrupted only once it has sent its first event.
      if (!isRunning && signal?.aborted) interrupt();
      else if (!isRunning) signal?.addEventListener("abort", interrupt);
      isRunning = true;
      if (payload?.$case === "result") result = payload.value;
      if (payload?.$case !== "eventJson") continue;
      const event = fromEventMessage({ json: payload.value, largeTexts });
      onEvent(event);
      const ready = event.diagnosticEvent && whenReady?.();
      if (ready) await untilInterrupted(ready, [signal, abandonSignal]);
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
