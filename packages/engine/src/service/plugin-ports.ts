import type { EventPayload } from "@purlin/model";
import { PluginHost } from "@purlin/plugin-host";
import type { ComponentContext } from "@purlin/plugin-kit";
import type { DeployRequest } from "@purlin/protocol/purlin/v1/deployment";
import type { Ports, ProviderProcess } from "../context/ports.js";

type PluginPorts = Pick<
  Ports,
  "fetchProvider" | "launchProvider" | "cachedSchema" | "launchLanguage" | "launchPolicyPack"
>;

/** Finds, installs and starts the plugins of one deployment. */
export function pluginPorts(
  request: DeployRequest,
  { network, cwd, telemetry }: ComponentContext,
  emit: (payload: EventPayload) => void,
): PluginPorts {
  const { rootDirectory, programDirectory, runtime = "", plugins = [], lockedPlugins } = request.project ?? {};
  const { environment } = request;
  // Pulumi's protocol has no field for this. Three in four of an SDK's calls are messages for --debug.
  const env = { ...environment, PURLIN_DROP_DEBUG_MESSAGES: String(!request.options?.debug && !telemetry) };
  const host = new PluginHost({
    network,
    env,
    projectDirectory: rootDirectory || cwd,
    cwd: programDirectory || cwd,
    overrides: plugins,
    locked: lockedPlugins,
    frozen: request.options?.frozen,
    onProgress: (progressEvent) => emit({ progressEvent }),
  });
  const debugged = request.options?.attachDebugger ?? [];
  const isDebugged = (name: string): boolean =>
    ["all", "plugins", `plugin:${name}`].some((what) => debugged.includes(what));
  const warned = new Set<string | undefined>();
  return {
    async fetchProvider(plugin, launch) {
      if (!debugPort(environment.PULUMI_DEBUG_PROVIDERS, plugin.name)) await host.acquire(plugin, launch);
    },
    async launchProvider(plugin, launch) {
      const port = debugPort(environment.PULUMI_DEBUG_PROVIDERS, plugin.name);
      if (port) return attachedAt(port);
      const found = await host.acquire(plugin, launch);
      if (found.source === "path" && !warned.has(found.command))
        launch.warn(`using ${found.command} from PATH, whatever its version`);
      warned.add(found.command);
      return {
        ...(await host.launch(found, plugin, {
          ...launch,
          label: `the provider "${plugin.name}"`,
          attachDebugger: isDebugged(plugin.name),
        })),
        directory: found.directory,
      };
    },
    cachedSchema: (plugin, parameterization, read) =>
      debugPort(environment.PULUMI_DEBUG_PROVIDERS, plugin.name) ? read() : host.schema(plugin, parameterization, read),
    async launchLanguage(launch) {
      const port = debugPort(environment.PULUMI_DEBUG_LANGUAGES, runtime);
      return port ? attachedAt(port) : host.launchLanguage(runtime, launch);
    },
    launchPolicyPack: (launch) =>
      host.launch(
        { source: "project", directory: launch.path, command: undefined, args: [] },
        { kind: "analyzer", name: "policy" },
        { ...launch, label: "the policy pack", attachDebugger: isDebugged("policy") },
      ),
  };
}

function attachedAt(port: string): ProviderProcess {
  return {
    address: `127.0.0.1:${port}`,
    attached: true,
    exited: new Promise(() => undefined),
    stop: () => Promise.resolve(),
  };
}

/** A list such as `name:port,...` names plugins that are running already. */
function debugPort(running: string | undefined, name: string): string | undefined {
  const entries = (running ?? "").split(",").map((entry) => entry.trim().split(":"));
  return entries.find(([provider]) => provider === name)?.[1];
}
