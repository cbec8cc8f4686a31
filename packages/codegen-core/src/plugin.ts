import { present } from "@purlin/model";
import type { Package } from "@purlin/schema";

/** The plugin that an SDK talks to. */
export interface Plugin {
  /** What a host finds in package.json or pulumi-plugin.json. */
  readonly manifest: object;
  /** Empty when the schema has none. */
  readonly version: string;
  readonly server: string;
  /** For a package that a plugin serves when it is given `value`, which is in base64. */
  readonly base:
    | { readonly name: string; readonly version: string; readonly value: string; readonly isExtension: boolean }
    | undefined;
  /** The core SDK, of any language, that has all that the generated code calls. */
  readonly oldestSdk: string;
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
    oldestSdk: base?.isExtension ? "3.256.0" : "3.245.0",
    manifest: { resource: true, ...present({ ...own, server }) },
  };
}
