import type {
  BatchCipher,
  EventPayload,
  PlannedOutputs,
  PropertyMap,
  SecretsProvider,
  StoredDeployment,
} from "@purlin/model";
import type { PluginHost, PluginRequest, RunningPlugin } from "@purlin/plugin-host";
import type { Environment, OutputSink } from "@purlin/plugin-kit";
import type { Listener, ListenOptions, Network, Service } from "@purlin/protocol";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import type { JournalSink } from "../ledger/journal-writer.js";
import type { SpanRecorder } from "./spans.js";

export interface PluginLaunch {
  readonly engineAddress: string;
  readonly output: OutputSink;
  readonly warn: (message: string) => void;
  /** Gives up waiting for the plugin to start. */
  readonly signal: AbortSignal;
}

export interface LanguageProcess extends RunningPlugin {
  readonly capabilities?: readonly string[];
}

export interface ProviderProcess extends RunningPlugin {
  readonly directory?: string | undefined;
  /** Someone else started it, so it has to be told where the engine is. */
  readonly attached?: boolean;
}

/** The other stacks of a set. */
export interface StackSet {
  /** Waits for a stack's outputs. They are in its state unless this gives planned ones. */
  awaitUpstream(stack: StackName): Promise<PlannedOutputs | undefined>;
  /** Waits for the stacks that use this one's outputs. If nothing may be deleted, it gives the reason. */
  awaitDependents(hasFailed: boolean): Promise<string | undefined>;
}

/** All that a deployment needs from the world outside. */
export interface Ports {
  readonly network: Network;
  readonly journal: JournalSink;
  readonly emit: (payload: EventPayload) => void;
  /** Returns a promise while the reader of the events is far behind. */
  readonly whenReady?: OutputSink["whenReady"];
  /** Undefined unless a log is asked for. */
  readonly log?: ((level: number, text: string) => void) | undefined;
  /** Undefined unless a log or a trace is asked for. */
  readonly span?: SpanRecorder | undefined;
  /** Serves programs and plugins. */
  readonly listen: (services: readonly Service[], options?: ListenOptions) => Promise<Listener>;
  readonly readState: (stack: StackName) => Promise<StoredDeployment>;
  /** Undefined for a stack that runs alone. */
  readonly set?: StackSet | undefined;
  readonly decrypter: (provider: SecretsProvider | undefined) => BatchCipher;
  readonly hashAssets: (properties: PropertyMap) => Promise<PropertyMap>;
  /** Installs a provider that is missing, and does not start it. */
  readonly fetchProvider: (plugin: PluginRequest, launch: PluginLaunch) => Promise<void>;
  readonly launchProvider: (
    plugin: PluginRequest,
    launch: PluginLaunch & { env: Environment },
  ) => Promise<ProviderProcess>;
  /** Gives a schema that is kept from an earlier run, or else what `read` gives. */
  readonly cachedSchema?: PluginHost["schema"];
  readonly launchLanguage: (launch: PluginLaunch) => Promise<LanguageProcess>;
  readonly launchPolicyPack: (launch: PluginLaunch & { env: Environment; path: string }) => Promise<RunningPlugin>;
}
