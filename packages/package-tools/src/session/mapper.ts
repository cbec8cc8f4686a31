// Answers the `Mapper` service, by asking providers how another tool's types map to their own.
import { isPurlinError } from "@purlin/model";
import { listCached, OUR_TERRAFORM_PLUGIN, type PluginRequest } from "@purlin/plugin-host";
import { ignoreUnimplemented } from "@purlin/protocol";
import type { GetMappingRequest } from "@purlin/protocol/pulumi/codegen/mapper";
import { declaredPackages } from "./declared.js";
import type { Plugins } from "./host.js";
import { type Provider, withProvider } from "./provider.js";
import { chooseProvider } from "./source.js";

/**
 * Asks the project's package of that name, then the plugin of that name, then each installed plugin. Only the first two
 * may be downloaded. The result is empty if none has a mapping.
 */
export async function findMapping(plugins: Plugins, request: GetMappingRequest): Promise<Uint8Array> {
  const { workspace, host, call, mappings } = plugins;
  const { provider, pulumiProvider, parameterizationHint: hint } = request;
  const given = mappings.given.get(provider);
  if (given) return given;
  const ask = (running: Provider): Promise<Uint8Array | undefined> =>
    mappingOf(running, request.ecosystem || mappings.key, provider);
  const declared = (await declaredPackages(workspace.project)).get(provider);
  const own = declared?.parameters?.length
    ? await withProvider(plugins, await chooseProvider(plugins, declared), ask)
    : undefined;
  if (own) return own;
  const likely = pulumiProvider || provider;
  // Our converter's hint starts with `source`. One for Pulumi's plugin of the same name has `remote` or `local`.
  const isForOurs =
    likely === OUR_TERRAFORM_PLUGIN.name &&
    Buffer.from(hint?.value ?? [])
      .toString()
      .startsWith('{"source":');
  const installed = [...(workspace.project?.plugins ?? []), ...(await listCached(workspace.context.env))];
  const names = new Set([likely, ...installed.filter(({ kind }) => kind === "resource").map(({ name }) => name)]);
  for (const name of names) {
    const plugin: PluginRequest = {
      kind: "resource",
      ...(name === likely && isForOurs ? OUR_TERRAFORM_PLUGIN : { name }),
    };
    try {
      const found = await (name === likely ? host.acquire(plugin, call) : host.find(plugin));
      const parameters = hint && name === likely ? ({ $case: "value", value: hint } as const) : undefined;
      const data = found && (await withProvider(plugins, { request: plugin, found, parameters }, ask));
      if (data) return data;
    } catch (error) {
      if (!isPurlinError(error) || error.code === "CANCELLED") throw error;
      if (error.code !== "PLUGIN_NOT_FOUND") call.output("stderr", `no mapping from "${name}": ${error.message}\n`);
    }
  }
  return new Uint8Array();
}

/** Asks one provider for its mapping. An old provider lists none, and is asked without a name. */
export async function mappingOf({ client }: Provider, key: string, provider = ""): Promise<Uint8Array | undefined> {
  const listed = (await client.getMappings({ key }).catch(ignoreUnimplemented))?.providers ?? [];
  if (provider && listed.length > 0 && !listed.includes(provider)) return undefined;
  const reply = await client
    .getMapping({ key, provider: listed.length > 0 ? provider : "" })
    .catch(ignoreUnimplemented);
  return reply?.data.length && (!provider || reply.provider === provider) ? reply.data : undefined;
}
