import type { JsonObject } from "@purlin/model";
import type { Environment, OutputSink, ProcessSpec } from "@purlin/plugin-kit";
import type { Handlers } from "@purlin/protocol";
import type {
  AboutResponse,
  DependencyInfo,
  InstallDependenciesRequest,
  LanguageRuntimeDefinition,
  RunPluginRequest,
  RunRequest,
  RunResponse,
  RuntimeOptionPrompt,
} from "@purlin/protocol/pulumi/language";
import type { PackageDependency } from "@purlin/protocol/pulumi/plugin";

/** What one call to the host knows about its program. Both directories are absolute. */
export interface Job {
  readonly rootDirectory: string;
  readonly programDirectory: string;
  /** Relative to `programDirectory`. */
  readonly entryPoint: string;
  readonly options: JsonObject;
  readonly env: Environment;
  readonly output: OutputSink;
  readonly signal: AbortSignal;
  readonly engineAddress: string;
  /** Set when the program or the plugin has to wait for a debugger. It tells the user where. */
  readonly announceDebugger?: ((address: string, config: JsonObject) => Promise<void>) | undefined;
}

export type Command = Omit<ProcessSpec, "output">;

/** How a language's generated SDKs are packed and used. */
export interface Sdks {
  /** Adjusts an SDK that is generated for publishing to the repository that it is in. */
  adaptToRepository?(directory: string): Promise<void>;
  /** `@purlin/codegen-<emitter>` generates its SDKs and its programs. */
  readonly emitter: string;
  /** The folder of a local SDK that takes what the emitter compiles from its sources. */
  readonly compiledFolder?: string;
  /** Packs the SDK in the job's folder into `destination`, and returns the path of the result. */
  pack(job: Job, destination: string, compile: (into: string) => Promise<void>): Promise<string>;
  /** Adds the SDKs to the program's dependencies without installing them. Returns the lines that import them. */
  link(job: Job, sdks: readonly LinkedSdk[]): Promise<string[]>;
}

export interface LinkedSdk {
  /** The name of the Pulumi package. The core SDK is "pulumi". */
  readonly name: string;
  readonly version: string;
  /** Absolute. It is a folder, or what `pack` has made. */
  readonly path: string;
}

/** What a host implements for its language. One is made each time that the host starts. */
export interface Language {
  readonly capabilities?: readonly string[];
  readonly sdks?: Sdks;
  /** In place of `sdks`, for a language that has no emitter. */
  readonly generation?: Handlers<typeof LanguageRuntimeDefinition>;
  /** The providers that the program's dependencies ask for. */
  packages(job: Job): Promise<Partial<PackageDependency>[]>;
  run(job: Job, request: RunRequest): Promise<Partial<RunResponse>>;
  /** How to start a plugin from its source. The job has the plugin's environment. */
  pluginCommand(job: Job, request: RunPluginRequest): Promise<Command>;
  install(job: Job, request: InstallDependenciesRequest): Promise<void>;
  about(job: Job): Promise<Partial<AboutResponse>>;
  dependencies(job: Job, transitive: boolean): Promise<DependencyInfo[]>;
  /** The runtime options that a new project has yet to choose. It is asked again after each answer. */
  prompts(job: Job): Promise<RuntimeOptionPrompt[]>;
  /** Fits a new project's files to its runtime options, without the network. */
  template(job: Job, projectName: string): Promise<void>;
}
