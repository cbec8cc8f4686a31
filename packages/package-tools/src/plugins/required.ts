import { checkRequest, OUR_TERRAFORM_PLUGIN, type PluginRequest, providerRequest } from "@purlin/plugin-host";
import { declaredPackages, isOurTerraformSource } from "../session/declared.js";
import { type Plugins, withLanguage } from "../session/host.js";

/** Returns the project's language host, and the providers that its program and its `packages` need. */
export async function requiredPlugins(plugins: Plugins): Promise<PluginRequest[]> {
  const project = plugins.workspace.requireProject();
  const { name, runtime } = project;
  const declared = await declaredPackages(project);
  const packages = project.packages.map(({ key, ...entry }) => {
    const source = declared.get(key);
    return source && isOurTerraformSource(source) ? OUR_TERRAFORM_PLUGIN : entry;
  });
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

/** Fetches the project's language host even if automatic downloads are off. It is needed to ask for the rest. */
export async function acquireLanguageHost({ workspace, host, call }: Plugins): Promise<void> {
  const { runtime } = workspace.requireProject();
  if (runtime) await host.acquire({ kind: "language", name: runtime }, call, true);
}
