import { findPlugin, type FoundPlugin, type PluginRequest } from "@purlin/plugin-host";

/** Looks nowhere else. */
export async function findAt(path: string, request: PluginRequest): Promise<FoundPlugin> {
  const search = { env: {}, projectDirectory: path, overrides: [{ ...request, version: "", path }] };
  return (await findPlugin(request, search)) as FoundPlugin;
}
