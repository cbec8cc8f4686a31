import { isPurlinError, type JsonObject, PurlinError } from "@purlin/model";
import type { PackageLoader, SchemaDocument } from "@purlin/schema";
import type { Plugins, ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { OperationName, OptionsOf } from "@purlin/spec";
import type { ToolWorkspace } from "../workspace.js";
import { loadSchema } from "../session/loader.js";
import { mappingOf } from "../session/mapper.js";
import { withProvider } from "../session/provider.js";
import {
  chooseProvider,
  refusePluginOptions,
  resolvePackage,
  sourceFrom,
  type SourceOptions,
} from "../session/source.js";

export type PackageOptions<Name extends OperationName> = OptionsOf<Name> &
  ToolOptions &
  Pick<SourceOptions, "parameters">;

export function getSchema(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"package get-schema"> = {},
): Promise<JsonObject> {
  return withPlugins(workspace, options, async (plugins) => {
    const { document, spec } = await resolvePackage(plugins, await sourceFrom(source, options, workspace.project));
    await assertValid(plugins, document);
    return spec as unknown as JsonObject;
  });
}

/** Checks a schema, and fails with all of its errors. If `text` is given, `source` is only the name in messages. */
export function checkSchema(
  workspace: ToolWorkspace,
  source: string,
  options: PackageOptions<"schema check"> & { readonly text?: string | undefined } = {},
): Promise<void> {
  return withPlugins(workspace, options, async (plugins) => {
    if (options.text !== undefined) refusePluginOptions(await sourceFrom(source, options, workspace.project));
    const document =
      options.text === undefined
        ? (await resolvePackage(plugins, await sourceFrom(source, options, workspace.project))).document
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
    const choice = await chooseProvider(plugins, await sourceFrom(source, options, workspace.project));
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

/** Loads the packages that a schema refers to. The types of one that is not available stay opaque. */
export function externalLoader(plugins: Plugins): PackageLoader {
  return (name, version) =>
    loadSchema(plugins, { package: name, version }).catch((error: unknown) => {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      return undefined;
    });
}
