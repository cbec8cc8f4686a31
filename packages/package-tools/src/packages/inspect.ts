import { isPurlinError, type JsonObject, PurlinError } from "@purlin/model";
import type { PackageLoader, SchemaDocument } from "@purlin/schema";
import { type Plugins, type ToolOptions, withPlugins } from "../plugins/host.js";
import type { OperationName, OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { loadSchema } from "./loader.js";
import { mappingOf } from "./mapper.js";
import { withProvider } from "./provider.js";
import { chooseProvider, refusePluginOptions, resolvePackage, sourceFrom, type SourceOptions } from "./source.js";

export type PackageOptions<Name extends OperationName> = OptionsOf<Name> &
  ToolOptions &
  Pick<SourceOptions, "parameters">;

export function getSchema(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package get-schema"> = {},
): Promise<JsonObject> {
  return withPlugins(workspace, options, async (plugins) => {
    const { document, spec } = await resolvePackage(plugins, sourceFrom(source, options));
    await assertValid(plugins, document);
    return spec as unknown as JsonObject;
  });
}

/** Fails with every error. With `text`, the source is only its name. */
export function checkSchema(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"schema check"> & { readonly text?: string | undefined } = {},
): Promise<void> {
  return withPlugins(workspace, options, async (plugins) => {
    if (options.text !== undefined) refusePluginOptions(sourceFrom(source, options));
    const document =
      options.text === undefined
        ? (await resolvePackage(plugins, sourceFrom(source, options))).document
        : await (await import("@purlin/schema")).parseSchema(options.text, source);
    await assertValid(plugins, document, { allowsDangling: options.allowDanglingReferences === true, tellsAll: true });
  });
}

export function getMapping(
  workspace: ToolWorkspace,
  key: string,
  source: string,
  options: PackageOptions<"package get-mapping"> & { readonly provider?: string | undefined } = {},
): Promise<Uint8Array> {
  return withPlugins(workspace, options, async (plugins) => {
    const choice = await chooseProvider(plugins, sourceFrom(source, options));
    const data = await withProvider(plugins, choice, (provider) => mappingOf(provider, key, options.provider));
    if (data) return data;
    throw new PurlinError("PROVIDER_ERROR", `${source} has no mapping for "${key}"`, { hint: "Check the key." });
  });
}

export async function assertValid(
  plugins: Plugins,
  document: SchemaDocument,
  { allowsDangling = true, tellsAll = false } = {},
): Promise<void> {
  const { checkPackage, describeProblem } = await import("@purlin/schema");
  const problems = await checkPackage(document, externalLoader(plugins));
  const errors = problems.filter(
    ({ severity }) => severity === "error" || (severity === "dangling" && !allowsDangling),
  );
  const failing = new Set(errors);
  const told = new Set<string>();
  for (const problem of problems) {
    if (failing.has(problem) || (!tellsAll && told.has(problem.message))) continue;
    told.add(problem.message);
    plugins.workspace.notify(describeProblem(problem));
  }
  if (errors.length === 0) return;
  const count = errors.length === 1 ? "an error" : `${errors.length} errors`;
  throw new PurlinError("SCHEMA_INVALID", [`the schema has ${count}`, ...errors.map(describeProblem)].join("\n  "));
}

/** A package that is not to be had is opaque. */
export function externalLoader(plugins: Plugins): PackageLoader {
  return (name, version) =>
    loadSchema(plugins, { package: name, version }).catch((error: unknown) => {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      return undefined;
    });
}
