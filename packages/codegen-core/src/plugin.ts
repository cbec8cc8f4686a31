import { present } from "@purlin/model";
import type { Package } from "@purlin/schema";

/** The plugin that an SDK talks to. */
export interface Plugin {
  /** The description of the plugin that a language host reads from package.json or pulumi-plugin.json. */
  readonly manifest: object;
  /** The package's version. Empty if the schema has none. */
  readonly version: string;
  readonly server: string;
  /** Set for a parameterized package: the plugin that serves it, and its parameter `value` in base64. */
  readonly base:
    | { readonly name: string; readonly version: string; readonly value: string; readonly isExtension: boolean }
    | undefined;
  /** The oldest version of Pulumi's core SDK that has everything the generated code calls. */
  readonly minSdkVersion: string;
}

export function pluginOf({ name, version = "", spec }: Package): Plugin {
  const { pluginDownloadURL: server = "", parameterization, extensionParameterization } = spec;
  const given = parameterization ?? extensionParameterization;
  const base = given && { ...given.baseProvider, value: given.parameter ?? "", isExtension: !parameterization };
  const key = parameterization ? "parameterization" : "extensionParameterization";
  const own = base
    ? { name: base.name, version: base.version, [key]: { name, version, value: base.value } }
    : { name, version };
  return {
    version,
    server,
    base,
    minSdkVersion: base?.isExtension ? "3.256.0" : "3.245.0",
    manifest: { resource: true, ...present({ ...own, server }) },
  };
}
