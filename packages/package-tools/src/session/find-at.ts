import { findPlugin, type FoundPlugin, type PluginRequest } from "@purlin/plugin-host";

/** Finds the plugin at exactly this path, and not on PATH or in the cache. */
export async function findAt(path: string, request: PluginRequest): Promise<FoundPlugin> {
  const search = { env: {}, projectDirectory: path, overrides: [{ ...request, version: "", path }] };
  return (await findPlugin(request, search)) as FoundPlugin;
}
