import type { BatchCipher, EventPayload, PropertyMap, SecretsProvider, StoredDeployment } from "@purlin/model";
import type { Environment, OutputSink, RunningPlugin } from "@purlin/plugin-kit";
import type { Listener, Network, Service } from "@purlin/protocol";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { JournalSink } from "../ledger/journal-writer.js";

export interface PluginLaunch {
  readonly engineAddress: string;
  readonly output: OutputSink;
  readonly warn: (message: string) => void;
  /** Gives up waiting for the plugin to start. */
  readonly signal: AbortSignal;
}

export interface ProviderLaunch extends PluginLaunch {
  readonly name: string;
  readonly version: string | undefined;
  readonly env: Environment;
}

export interface ProviderProcess extends RunningPlugin {
  readonly directory?: string | undefined;
  /** Someone else started it, so it has to be told where the engine is. */
  readonly attached?: boolean;
}

/** All that a deployment needs from the world outside. */
export interface Ports {
  readonly network: Network;
  readonly journal: JournalSink;
  readonly emit: (payload: EventPayload) => void;
  /** Serves programs and plugins. */
  readonly listen: (services: readonly Service[]) => Promise<Listener>;
  readonly readState: (stack: StackName) => Promise<StoredDeployment>;
  readonly decrypter: (provider: SecretsProvider | undefined) => BatchCipher;
  readonly hashAssets: (properties: PropertyMap) => Promise<PropertyMap>;
  readonly launchProvider: (launch: ProviderLaunch) => Promise<ProviderProcess>;
  readonly launchLanguage: (launch: PluginLaunch) => Promise<RunningPlugin>;
}
