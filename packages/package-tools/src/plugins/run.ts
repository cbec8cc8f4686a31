import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { basename } from "node:path";
import { messageOf, PurlinError } from "@purlin/model";
import type { FoundPlugin, PluginRequest } from "@purlin/plugin-host";
import { exitOf, type ExitStatus, startProcess } from "@purlin/plugin-kit";
import type { OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { findAt } from "../session/find-at.js";
import type { Plugins, ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";

export interface RunPluginOptions extends OptionsOf<"plugin run">, ToolOptions {
  /** Gives an executable this process's own stdin, stdout and stderr. */
  readonly inheritsTerminal?: boolean | undefined;
}

/** Shells report a process that a signal has ended as this plus the signal's number. */
const SIGNAL_EXIT_BASE = 128;

/** Runs a plugin as a command, and returns its exit code. `plugin` is a path, a name, or `name@version`. */
export function runPlugin(
  workspace: ToolWorkspace,
  plugin: string,
  args: readonly string[],
  options: RunPluginOptions = {},
): Promise<number> {
  return withPlugins(workspace, options, async (plugins) => {
    const { host, call } = plugins;
    const [request, found] = await locate(plugins, plugin, options);
    const start = {
      ...call,
      label: `the plugin "${request.name}"`,
      env: { ...workspace.options.env, ...(await workspace.loginVariables?.()), PULUMI_RPC_TARGET: call.engineAddress },
    };
    const spec = { ...start, command: found.command ?? "", args: [...found.args, ...args], cwd: workspace.options.cwd };
    let exit: ExitStatus;
    if (!found.command) exit = await host.runSource(found.directory ?? "", request, args, start);
    else if (!options.inheritsTerminal) exit = await exitOf(await startProcess(spec), call.signal);
    else {
      const child = spawn(spec.command, spec.args, { cwd: spec.cwd, env: spec.env, stdio: "inherit" });
      call.signal?.addEventListener("abort", () => child.kill());
      const ended = await once(child, "exit").catch((error: unknown) => {
        throw new PurlinError("PROCESS_START_FAILED", `could not start ${start.label}: ${messageOf(error)}`);
      });
      exit = { code: ended[0] as number | null, signal: ended[1] as NodeJS.Signals | null };
    }
    return exit.code ?? SIGNAL_EXIT_BASE + constants.signals[exit.signal ?? "SIGKILL"];
  });
}

async function locate(
  { workspace, host, call }: Plugins,
  plugin: string,
  { kind = "tool" }: RunPluginOptions,
): Promise<[PluginRequest, FoundPlugin]> {
  if (!/^\.|\//.test(plugin)) {
    const [name = "", version] = plugin.split("@");
    return [{ kind, name, version }, await host.acquire({ kind, name, version }, call)];
  }
  const path = workspace.resolve(plugin);
  const request = {
    kind,
    name: basename(path)
      .replace(`pulumi-${kind}-`, "")
      .replace(/[^\w.-]|^[^a-z\d]/gi, "x"),
  };
  return [request, await findAt(path, request)];
}
