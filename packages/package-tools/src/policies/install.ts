import { editFile, readPluginProject } from "@purlin/workspace";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";

/** Installs the dependencies of a downloaded pack. One in Python gets a virtual environment in its own folder. */
export async function installPolicyPack(workspace: ToolWorkspace, folder: string, options: ToolOptions): Promise<void> {
  const { file, runtime, runtimeOptions } = await readPluginProject(folder, "PulumiPolicy");
  if (runtime === "python" && (runtimeOptions.toolchain ?? "pip") === "pip")
    await editFile(file.path, [[["runtime"], { name: runtime, options: { ...runtimeOptions, virtualenv: "venv" } }]]);
  await withPlugins(workspace, options, ({ host, call }) => host.installSource(folder, "analyzer", call));
}
