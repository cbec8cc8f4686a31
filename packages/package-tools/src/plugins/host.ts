import type { ProgressEvent } from "@purlin/model";
import { type LanguageHost, type PluginCall, PluginHost } from "@purlin/plugin-host";
import type { OutputSink } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { HealthCheckResponse_ServingStatus, HealthDefinition } from "@purlin/protocol/grpc/health/v1/health";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { type LockedPlugin, type Project, readLockFile } from "@purlin/workspace";
import type { ToolWorkspace } from "../workspace.js";

/** What every operation that starts plugins or tools takes. */
export interface ToolOptions {
  readonly signal?: AbortSignal | undefined;
  /** For what package managers and plugins print. Without it, each line is a notice. */
  readonly onOutput?: OutputSink | undefined;
  readonly onProgress?: ((progress: ProgressEvent) => void) | undefined;
}

/** Plugins outside a deployment. */
export interface Plugins {
  readonly workspace: ToolWorkspace;
  readonly host: PluginHost;
  readonly call: PluginCall;
  /** Undefined when the project has no lock file. */
  readonly locked: readonly LockedPlugin[] | undefined;
  /** By package. The loader gives these without asking a plugin. */
  readonly schemas: Map<string, string>;
  /** What the mapper gives without asking a plugin, by provider, and the key that it asks plugins for. */
  readonly mappings: { key: string; readonly given: Map<string, Uint8Array> };
}

export async function withPlugins<T>(
  workspace: ToolWorkspace,
  { signal, onOutput, onProgress, frozen }: ToolOptions & { readonly frozen?: boolean | undefined },
  work: (plugins: Plugins) => Promise<T>,
): Promise<T> {
  const { project, context } = workspace;
  const output = onOutput ?? context.output;
  const locked = project && (await readLockFile(project.directory));
  const host = new PluginHost({
    ...context,
    locked,
    frozen,
    onProgress,
    projectDirectory: project?.directory ?? context.cwd,
    overrides: project?.plugins ?? [],
  });
  // Other people's hosts quit when they cannot reach an engine.
  const engine = await context.network.listen(
    [
      implement(HealthDefinition, { check: () => ({ status: HealthCheckResponse_ServingStatus.SERVING }) }),
      implement(LoaderDefinition, {
        async getSchema(request) {
          return { schema: Buffer.from(await (await import("../packages/loader.js")).loadSchema(plugins, request)) };
        },
      }),
      implement(MapperDefinition, {
        async getMapping(request) {
          return { data: Buffer.from(await (await import("../packages/mapper.js")).findMapping(plugins, request)) };
        },
      }),
      implement(EngineDefinition, {
        log({ severity, message }) {
          if (severity !== LogSeverity.DEBUG) output("stderr", `${message.trimEnd()}\n`);
          return {};
        },
      }),
    ],
    "loopback",
  );
  const plugins: Plugins = {
    workspace,
    host,
    locked,
    call: { engineAddress: engine.address, output, signal },
    schemas: new Map(),
    mappings: { key: "terraform", given: new Map() },
  };
  try {
    return await work(plugins);
  } finally {
    await engine.close();
  }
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
