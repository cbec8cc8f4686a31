import { checkRequest, type PluginRequest, providerRequest } from "@purlin/plugin-host";
import { type Plugins, withLanguage } from "../session/host.js";

/** Returns the project's language host, and the providers that its program and its `packages` need. */
export async function requiredPlugins(plugins: Plugins): Promise<PluginRequest[]> {
  const { name, runtime, packages } = plugins.workspace.requireProject();
  const discovered = runtime
    ? await withLanguage(plugins, (language) => language.requiredPackages(name, plugins.call.signal))
    : [];
  const requests: PluginRequest[] = [
    ...(runtime ? [{ kind: "language", name: runtime } as const] : []),
    ...discovered.filter(({ kind }) => kind !== "language").map(providerRequest),
    ...packages.map((entry) => ({ ...entry, kind: "resource" }) as const),
  ];
  const distinct = new Map(
    requests
      .map(checkRequest)
      .map((request) => [JSON.stringify([request.kind, request.name, request.version || ""]), request]),
  );
  return [...distinct.values()].filter((request) => request.name !== "pulumi");
}
