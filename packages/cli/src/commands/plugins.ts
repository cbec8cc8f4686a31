import { describePlugin } from "@purlin/plugin-host";
import { type Handlers, wantsJson } from "../command.js";
import { megabytes, table } from "../display/values.js";
import { usageError } from "../syntax/usage-error.js";
import { withTools } from "./tools.js";

export const PLUGINS = {
  async install(session, flags) {
    await withTools(session, (tools) => session.automation.install(session.workspace, { ...flags, ...tools }));
    session.terminal.note("Installed.");
  },

  async "plugin install"(session, flags, [kind, name, version]) {
    const { automation, workspace, terminal } = session;
    if (kind === undefined) {
      if (flags.server ?? flags.file ?? flags.checksum)
        throw usageError("--server, --file and --checksum need a kind and a name");
      return withTools(session, (tools) => automation.install(workspace, { ...flags, ...tools, noDependencies: true }));
    }
    if (name === undefined) throw usageError("the plugin's name is missing");
    const installed = await withTools(session, (tools) =>
      automation.installPlugin(workspace, { kind, name, version }, { ...flags, ...tools }),
    );
    terminal.note(`Installed ${describePlugin({ kind, name, version: installed })}.`);
  },

  async "plugin ls"(session, flags) {
    const plugins = await withTools(session, (tools) =>
      session.automation.listPlugins(session.workspace, { ...flags, ...tools }),
    );
    if (wantsJson(flags)) return session.terminal.printJson(plugins);
    const rows = plugins.map(({ name, kind, version, size, installTime }) => [
      name,
      kind,
      version,
      ...(installTime ? [megabytes(size), installTime] : ["", "not in the cache"]),
    ]);
    session.terminal.print(table([["NAME", "KIND", "VERSION", "SIZE", "INSTALLED"], ...rows]));
  },

  async "plugin rm"({ automation, workspace, terminal }, flags, [kind, name, version]) {
    const removed = await automation.removePlugins(
      workspace,
      { kind, name, version },
      {
        ...flags,
        async confirm(plugins) {
          if (!terminal.needsConfirmation(flags.yes)) return;
          await terminal.confirm(`${plugins.map((plugin) => `  ${describePlugin(plugin)}\n`).join("")}Remove these?`);
        },
      },
    );
    terminal.print(removed.map((plugin) => `Removed ${describePlugin(plugin)}.`).join("\n") || "No plugin matches.");
  },

  "plugin run"(session, flags, [plugin = "", ...args]) {
    const onOutput = (stream: "stdout" | "stderr", text: string): void => session.terminal[stream].write(text);
    return withTools(session, (tools) =>
      session.automation.runPlugin(session.workspace, plugin, args, {
        ...flags,
        ...tools,
        onOutput,
        inheritsTerminal: true,
      }),
    );
  },

  async "plugin lock"(session, flags) {
    const locked = await withTools(session, (tools) =>
      session.automation.lockPlugins(session.workspace, { ...flags, ...tools }),
    );
    const rows = locked.map(({ name, kind, version, checksums }) => [
      name,
      kind,
      version,
      Object.keys(checksums).sort().join(", "),
    ]);
    session.terminal.print(table([["NAME", "KIND", "VERSION", "CHECKSUMS"], ...rows]));
  },

  async "plugin mirror"(session, flags, [folder = ""]) {
    const files = await withTools(session, (tools) =>
      session.automation.mirrorPlugins(session.workspace, folder, { ...flags, ...tools }),
    );
    session.terminal.print(
      [...files, `Set PURLIN_PLUGIN_MIRROR to ${session.workspace.resolve(folder)}, or to a URL that serves it.`].join(
        "\n",
      ),
    );
  },
} satisfies Partial<Handlers>;
