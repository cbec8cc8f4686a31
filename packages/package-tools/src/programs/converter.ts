// Converter plugins, ours and other people's.
import { readFile } from "node:fs/promises";
import { parse } from "node:path";
import { createUrn, errnoOf, isPurlinError, messageOf, PurlinError, type Urn } from "@purlin/model";
import type { PluginRequest } from "@purlin/plugin-host";
import { type Client, createClient, isRpcError, StatusCode } from "@purlin/protocol";
import type { ConverterDefinition, ResourceImport } from "@purlin/protocol/pulumi/converter";
import type { StackName } from "@purlin/protocol/purlin/v1/component";
import { splitPluginSource } from "@purlin/workspace";
import { reportDiagnostics } from "../packages/diagnostics.js";
import type { Plugins, ToolOptions } from "../session/host.js";
import { withPlugins } from "../session/with-plugins.js";
import type { ToolWorkspace } from "../workspace.js";
import type { ImportSpec } from "./import-spec.js";

/** Returns the converter's name, without its version. */
export function converterName(from: string): string {
  const name = splitPluginSource(from).name.toLowerCase();
  return name === "tf" ? "terraform" : name;
}

export async function readMappings({ workspace, mappings }: Plugins, paths: readonly string[]): Promise<void> {
  for (const path of paths) {
    const data = await readFile(workspace.resolve(path)).catch((error: unknown) => {
      throw new PurlinError("FILE_UNREADABLE", `${path} cannot be read (${errnoOf(error)})`);
    });
    mappings.given.set(parse(path).name, data);
  }
}

export async function withConverter<T>(
  { workspace, host, call, mappings }: Plugins,
  from: string,
  work: (client: Client<typeof ConverterDefinition>) => Promise<T>,
): Promise<T> {
  const definition = (await import("@purlin/protocol/pulumi/converter")).ConverterDefinition;
  const request: PluginRequest = {
    kind: "converter",
    name: converterName(from),
    version: splitPluginSource(from).version,
  };
  const label = `the converter "${request.name}"`;
  mappings.key = request.name;
  const running = await host.launch(await host.acquire(request, call), request, {
    ...call,
    label,
    env: { ...workspace.context.env, ...(await workspace.loginVariables?.()) },
  });
  const channel = workspace.context.network.connect(running.address);
  try {
    return await work(createClient(definition, channel));
  } catch (error) {
    if (isPurlinError(error) || !isRpcError(error)) throw error;
    if (call.signal?.aborted) throw new PurlinError("CANCELLED", "cancelled");
    const problem = error.status === StatusCode.unimplemented ? "cannot do this" : "failed";
    throw new PurlinError("CONVERSION_FAILED", `${label} ${problem}: ${messageOf(error)}`);
  } finally {
    channel.close();
    await running.stop();
  }
}

/** Has a converter list the objects of another tool, for `importResources`. */
export function convertState(
  workspace: ToolWorkspace,
  stack: StackName,
  from: string,
  args: readonly string[],
  options: ToolOptions = {},
): Promise<ImportSpec[]> {
  return withPlugins(workspace, options, async (plugins) => {
    const { call } = plugins;
    const { engineAddress: target } = call;
    const request = { args: [...args], mapperTarget: target, loaderTarget: target, resolverTarget: target };
    const { resources, diagnostics } = await withConverter(plugins, from, (client) =>
      client.convertState(request, call),
    );
    reportDiagnostics(workspace, diagnostics, "CONVERSION_FAILED", "the state cannot be converted");
    return specsOf(resources, stack);
  });
}

/** Converts the entries, and orders each after its parent and its provider. */
function specsOf(entries: readonly ResourceImport[], stack: StackName): ImportSpec[] {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const urns = new Map<ResourceImport, Urn | undefined>();
  const specs: ImportSpec[] = [];
  function add(entry: ResourceImport): Urn {
    const { type, name, id, version, logicalName, properties, parameterization, inputs, outputs } = entry;
    const invalid = (problem: string): never => {
      throw new PurlinError("CONVERSION_FAILED", `the converter's entry "${name}" ${problem}`);
    };
    if (urns.has(entry)) return urns.get(entry) ?? invalid("is its own ancestor");
    if (!type || !name || entry.extension)
      invalid(entry.extension ? "is of an extension, which cannot be imported" : "needs a type and a name");
    urns.set(entry, undefined);
    const refer = (other: string): Urn | undefined =>
      other ? add(byName.get(other) ?? invalid(`refers to "${other}", which is not in the list`)) : undefined;
    const identity = { type, name: logicalName || name, parent: refer(entry.parent) };
    specs.push({
      ...identity,
      id,
      provider: refer(entry.provider),
      version,
      pluginDownloadUrl: entry.pluginDownloadURL,
      parameterization,
      properties,
      component: entry.isComponent,
      remote: entry.isRemote,
      inputs,
      outputs,
    });
    const urn = createUrn({ ...stack, ...identity });
    urns.set(entry, urn);
    return urn;
  }
  for (const entry of entries) add(entry);
  return specs;
}
