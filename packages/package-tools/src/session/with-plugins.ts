import { PluginHost } from "@purlin/plugin-host";
import { implement } from "@purlin/protocol";
import { HealthCheckResponse_ServingStatus, HealthDefinition } from "@purlin/protocol/grpc/health/v1/health";
import { LoaderDefinition } from "@purlin/protocol/pulumi/codegen/loader";
import { MapperDefinition } from "@purlin/protocol/pulumi/codegen/mapper";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { PackageResolverDefinition } from "@purlin/protocol/pulumi/plugin";
import { readLockFile } from "@purlin/workspace";
import type { ToolWorkspace } from "../workspace.js";
import type { Plugins, ToolOptions } from "./host.js";
import { loadSchema } from "./loader.js";
import { findMapping } from "./mapper.js";
import { findDependency } from "./resolver.js";

/** Serves what plugins expect of an engine (health, logs, schemas, mappings and packages) for as long as `work` runs. */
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
  // Pulumi's language hosts exit when they cannot reach an engine.
  const engine = await context.network.listen(
    [
      implement(HealthDefinition, { check: () => ({ status: HealthCheckResponse_ServingStatus.SERVING }) }),
      implement(LoaderDefinition, {
        async getSchema(request) {
          return { schema: Buffer.from(await loadSchema(plugins, request)) };
        },
      }),
      implement(MapperDefinition, {
        async getMapping(request) {
          return { data: Buffer.from(await findMapping(plugins, request)) };
        },
      }),
      implement(PackageResolverDefinition, { resolvePackage: (request) => findDependency(plugins, request) }),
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
