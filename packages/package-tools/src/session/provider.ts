// Starts a provider outside a deployment, to ask for its schema or its mapping.
import { isPurlinError, messageOf, PurlinError } from "@purlin/model";
import type { FoundPlugin, PluginRequest } from "@purlin/plugin-host";
import { type Client, createClient, ignoreUnimplemented, isRpcError } from "@purlin/protocol";
import type { ParameterizeRequest, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import type { Plugins } from "./host.js";

export interface ProviderChoice {
  readonly request: PluginRequest;
  readonly found: FoundPlugin;
  readonly parameters?: ParameterizeRequest["parameters"];
}

export interface Provider {
  readonly client: Client<typeof ResourceProviderDefinition>;
  schema(): Promise<string>;
}

export async function withProvider<T>(
  { workspace, host, call }: Plugins,
  { request, found, parameters }: ProviderChoice,
  work: (provider: Provider) => Promise<T>,
): Promise<T> {
  const definition = (await import("@purlin/protocol/pulumi/provider")).ResourceProviderDefinition;
  const label = `the provider "${request.name}"`;
  const { engineAddress, signal } = call;
  const env = { ...workspace.context.env, ...(await workspace.loginVariables?.()) };
  const running = await host.launch(found, request, { ...call, label, env });
  const channel = workspace.context.network.connect(running.address);
  try {
    const client = createClient(definition, channel);
    const folders = { rootDirectory: found.directory, programDirectory: found.directory };
    const targets = { loaderTarget: engineAddress, mapperTarget: engineAddress, resolverTarget: engineAddress };
    await client.handshake({ ...folders, ...targets, engineAddress }, { signal }).catch(ignoreUnimplemented);
    const own = parameters && (await client.parameterize({ parameters }, { signal }).catch(ignoreUnimplemented));
    if (parameters && !own) throw new PurlinError("USAGE", `${label} takes no parameters`, { hint: "Leave them out." });
    const subpackage = { subpackageName: own?.name, subpackageVersion: own?.version };
    return await work({ client, schema: async () => (await client.getSchema(subpackage, { signal })).schema });
  } catch (error) {
    if (isPurlinError(error) || !isRpcError(error)) throw error;
    if (signal?.aborted) throw new PurlinError("CANCELLED", "cancelled");
    throw new PurlinError("PROVIDER_ERROR", `${label} failed: ${messageOf(error)}`);
  } finally {
    channel.close();
    await running.stop();
  }
}

export function schemaOf(plugins: Plugins, choice: ProviderChoice): Promise<string> {
  const read = (): Promise<string> => withProvider(plugins, choice, (provider) => provider.schema());
  // Only a cached plugin's schema is cached, and not if it has arguments, which may name a file or "the newest"
  // version.
  const isFixed = choice.found.source === "cache" && choice.parameters?.$case !== "args";
  return isFixed ? plugins.host.schema(choice.request, choice.parameters?.value, read) : read();
}
