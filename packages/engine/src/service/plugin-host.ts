import {
  findPlugin,
  type ComponentContext,
  type Environment,
  launchPlugin,
  type PluginSearch,
  type RunningPlugin,
  startComponent,
} from "@purlin/plugin-kit";
import type { DeployRequest } from "@purlin/protocol/purlin/v1/deployment";
import type { PluginLaunch, ProviderLaunch, ProviderProcess } from "../run/ports.js";

/** Finds and starts the plugins of one deployment. */
export class PluginHost {
  readonly #request: DeployRequest;
  readonly #network: ComponentContext["network"];
  readonly #search: PluginSearch;
  readonly #cwd: string;
  readonly #warned = new Set<string>();

  constructor(request: DeployRequest, { network, cwd }: ComponentContext) {
    const { rootDirectory, programDirectory, plugins = [] } = request.project ?? {};
    this.#request = request;
    this.#network = network;
    this.#search = { env: request.environment, projectDirectory: rootDirectory || cwd, overrides: plugins };
    this.#cwd = programDirectory || cwd;
  }

  async launchProvider({
    name,
    version,
    env,
    engineAddress,
    output,
    warn,
    signal,
  }: ProviderLaunch): Promise<ProviderProcess> {
    const port = debugPort(env, name);
    if (port)
      return {
        address: `127.0.0.1:${port}`,
        attached: true,
        exited: new Promise(() => undefined),
        stop: () => Promise.resolve(),
      };
    const { command, args, source, directory } = await findPlugin({ kind: "resource", name, version }, this.#search);
    if (source === "path" && !this.#warned.has(command)) warn(`using ${command} from PATH, whatever its version`);
    this.#warned.add(command);
    const label = `the provider "${name}"`;
    return {
      ...(await launchPlugin({ label, command, args: [...args, engineAddress], cwd: this.#cwd, env, output, signal })),
      directory,
    };
  }

  async launchLanguage({ engineAddress, output, signal }: PluginLaunch): Promise<RunningPlugin> {
    const name = this.#request.project?.runtime ?? "";
    const common = { cwd: this.#cwd, env: this.#request.environment, output };
    const { command, args, source } = await findPlugin({ kind: "language", name }, this.#search);
    if (source === "purlin")
      return startComponent(`language-${name}`, { ...common, args: [engineAddress], network: this.#network });
    return launchPlugin({
      ...common,
      label: `the language host "${name}"`,
      command,
      args: [...args, engineAddress],
      signal,
    });
  }
}

/** `PULUMI_DEBUG_PROVIDERS=name:port,...` names providers that are running already. */
function debugPort(env: Environment, name: string): string | undefined {
  const entries = (env.PULUMI_DEBUG_PROVIDERS ?? "").split(",").map((entry) => entry.trim().split(":"));
  return entries.find(([provider]) => provider === name)?.[1];
}
