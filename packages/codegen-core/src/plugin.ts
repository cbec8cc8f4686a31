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
  readonly base: { readonly name: string; readonly version: string; readonly value: string } | undefined;
}

export function pluginOf({
  name,
  version = "",
  spec: { pluginDownloadURL: server = "", parameterization },
}: Package): Plugin {
  const base = parameterization && { ...parameterization.baseProvider, value: parameterization.parameter ?? "" };
  const own = base
    ? { name: base.name, version: base.version, parameterization: { name, version, value: base.value } }
    : { name, version };
  return { version, server, base, manifest: { resource: true, ...present({ ...own, server }) } };
}
