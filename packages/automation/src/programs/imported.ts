// The code that declares what has been imported.
import {
  createUrn,
  fromStoredResource,
  isProviderType,
  packageOf,
  parseUrn,
  PurlinError,
  type ResourceState,
  tryParseProviderReference,
  type Urn,
} from "@purlin/model";
import type { Package, Resource } from "@purlin/schema";
import type { ImportSpec } from "../deploy/operations.js";
import { decryptState } from "../keys.js";
import { reportDiagnostics } from "../packages/diagnostics.js";
import { loadSchema } from "../packages/loader.js";
import { failHost } from "../packages/sdk.js";
import { type ToolOptions, withLanguage, withPlugins } from "../plugins/host.js";
import type { Stack } from "../stack.js";
import { readStoredState } from "../state/hold.js";

export interface ImportedCode {
  /** In the project's language. */
  readonly code: string;
  /** No secret is in the code, which reads each from the config under one of these keys. */
  readonly secrets: readonly { readonly key: string; readonly urn: string; readonly path: string }[];
}

/** For after `importResources`, with the same list. */
export function codeForImports(
  stack: Stack,
  imports: readonly ImportSpec[],
  options: ToolOptions = {},
): Promise<ImportedCode> {
  const { workspace } = stack;
  return withPlugins(workspace, options, async (plugins) => {
    if (!workspace.requireProject().runtime)
      throw new PurlinError("NO_RUNTIME", "the project has no `runtime` to write code for");
    const [{ declarationsOf }, { loadPackage, parseSchema }] = await Promise.all([
      import("./declarations.js"),
      import("@purlin/schema"),
    ]);
    const stored = await readStoredState(stack);
    const live = await decryptState(
      workspace,
      stored,
      (stored.resources ?? []).filter((resource) => !resource.delete),
    );
    const resources = new Map(
      live.map((resource): [string, ResourceState] => [resource.urn, fromStoredResource(resource)]),
    );
    const wanted = imports.map(({ type, name, parent }) => {
      const urn = createUrn({ ...stack.name, type, name, parent: (parent || undefined) as Urn | undefined });
      const resource = resources.get(urn);
      if (!resource)
        throw new PurlinError("CONVERSION_FAILED", `${urn} is not in the stack`, { hint: "Import it first." });
      return resource;
    });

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
    const request = { source: { "imported.pp": source }, loaderTarget: plugins.call.engineAddress, strict: false };
    const generated = await withLanguage(plugins, ({ client }) =>
      client.generateProgram(request, plugins.call).catch(failHost),
    );
    reportDiagnostics(
      workspace,
      generated.diagnostics,
      "CONVERSION_FAILED",
      "no code can be written for what was imported",
    );
    return {
      code: Object.values(generated.source)
        .map((bytes) => Buffer.from(bytes).toString())
        .join("\n"),
      secrets,
    };
  });
}
