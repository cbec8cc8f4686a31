import { packageOf } from "@purlin/model";
import { declaredPackages } from "../session/declared.js";
import { resolvePackage } from "../session/source.js";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import type { ImportSpec } from "./import-spec.js";

/** Adds to each import of a parameterized package its plugin, which only the project file names. */
export async function withDeclaredPackages(
  workspace: ToolWorkspace,
  imports: readonly ImportSpec[],
  { signal }: ToolOptions,
): Promise<readonly ImportSpec[]> {
  const isOpen = ({ provider, parameterization, component }: ImportSpec): boolean =>
    !provider && !parameterization && !component;
  const wanted = new Set(imports.filter(isOpen).map(({ type }) => packageOf(type)));
  const declared = [...(await declaredPackages(workspace.requireProject()))].filter(
    ([name, { parameters }]) => wanted.has(name) && parameters?.length,
  );
  if (declared.length === 0) return imports;
  return withPlugins(workspace, { signal }, async (plugins) => {
    const found = new Map<string, Partial<ImportSpec>>();
    for (const [name, source] of declared) {
      const { version, parameterization: own } = (await resolvePackage(plugins, source)).spec;
      if (!own) continue;
      const { name: pluginName, version: pluginVersion } = own.baseProvider;
      const value = Buffer.from(own.parameter ?? "", "base64");
      found.set(name, { version, parameterization: { pluginName, pluginVersion, value } });
    }
    return imports.map((spec) => (isOpen(spec) ? { ...spec, ...found.get(packageOf(spec.type)) } : spec));
  });
}
