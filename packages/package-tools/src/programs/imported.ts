// The code that declares what has been imported.
import {
  isProviderType,
  packageOf,
  parseUrn,
  PurlinError,
  type ResourceState,
  tryParseProviderReference,
} from "@purlin/model";
import type { Package, Resource } from "@purlin/schema";
import { loadSchema } from "../session/loader.js";
import type { ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import { assertHasRuntime, codeFor } from "./code.js";

export interface ImportedCode {
  /** In the project's language. */
  readonly code: string;
  /** No secret is in the code, which reads each from the config under one of these keys. */
  readonly secrets: readonly { readonly key: string; readonly urn: string; readonly path: string }[];
}

/** Writes the code that declares `wanted`. `resources` has all of the stack's resources, by URN. */
export function codeForResources(
  workspace: ToolWorkspace,
  wanted: readonly ResourceState[],
  resources: ReadonlyMap<string, ResourceState>,
  options: ToolOptions = {},
): Promise<ImportedCode> {
  return withPlugins(workspace, options, async (plugins) => {
    assertHasRuntime(workspace);
    const [{ declarationsOf }, { loadPackage, parseSchema }] = await Promise.all([
      import("./declarations.js"),
      import("@purlin/schema"),
    ]);
    const packages = new Map<string, Package>();
    async function schemaOf(resource: ResourceState): Promise<Resource | undefined> {
      const { type, custom, provider } = resource;
      if (!custom && !provider) return undefined;
      const name = packageOf(type);
      const version = (
        isProviderType(type) ? resource : resources.get(tryParseProviderReference(provider ?? "")?.urn ?? "")
      )?.inputs?.version;
      const text = await loadSchema(plugins, { package: name, version: typeof version === "string" ? version : "" });
      // The host gets the same version.
      plugins.schemas.set(name, text);
      const other = (wanted: string): Promise<string | undefined> =>
        loadSchema(plugins, { package: wanted }).catch(() => undefined);
      const bound = packages.get(name) ?? (await loadPackage(await parseSchema(text, `the schema of ${name}`), other));
      packages.set(name, bound);
      const schema = bound.resource(type);
      if (!schema)
        throw new PurlinError("CONVERSION_FAILED", `the schema of ${name} has no ${parseUrn(resource.urn).type}`);
      return schema;
    }

    const { source, secrets } = await declarationsOf(wanted, resources, schemaOf);
    return { code: await codeFor(plugins, "imported.pp", source, "what was imported"), secrets };
  });
}
