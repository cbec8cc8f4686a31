import type { ProgressEvent } from "@purlin/model";
import type { LanguageHost, PluginCall, PluginHost } from "@purlin/plugin-host";
import type { OutputSink } from "@purlin/plugin-kit";
import type { LockedPlugin, Project } from "@purlin/workspace";
import type { ToolWorkspace } from "../workspace.js";

/** What every operation that starts plugins or tools takes. */
export interface ToolOptions {
  readonly signal?: AbortSignal | undefined;
  /** Receives what package managers and plugins print. Without it, each line is a notice. */
  readonly onOutput?: OutputSink | undefined;
  readonly onProgress?: ((progress: ProgressEvent) => void) | undefined;
}

/** What an operation needs in order to start plugins outside a deployment. */
export interface Plugins {
  readonly workspace: ToolWorkspace;
  readonly host: PluginHost;
  readonly call: PluginCall;
  /** Undefined when the project has no lock file. */
  readonly locked: readonly LockedPlugin[] | undefined;
  /** Schemas by package name, which the loader returns without asking a plugin. */
  readonly schemas: Map<string, string>;
  /** The key that the mapper asks plugins for, and the mappings by provider that it returns without asking. */
  readonly mappings: { key: string; readonly given: Map<string, Uint8Array> };
}

/** Starts the host of the project's program. */
export function withLanguage<T>(plugins: Plugins, work: (language: LanguageHost) => Promise<T>): Promise<T> {
  return withHostOf(plugins, plugins.workspace.requireProject(), work);
}

export async function withHostOf<T>(
  { host, call }: Plugins,
  project: Pick<Project, "runtime" | "runtimeOptions" | "directory" | "programDirectory" | "entryPoint">,
  work: (language: LanguageHost) => Promise<T>,
): Promise<T> {
  const { runtime, runtimeOptions: options, directory: rootDirectory, programDirectory, entryPoint } = project;
  const language = await host.languageHost(runtime, { rootDirectory, programDirectory, entryPoint, options }, call);
  return work(language).finally(language.stop);
}
