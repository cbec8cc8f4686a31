import { PurlinError } from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import { type ComponentContext, type ComponentInstance, DELETES_BEFORE_REPLACING } from "@purlin/plugin-kit";
import { createClient, type Handlers, implement } from "@purlin/protocol";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { type GetMappingResponse, ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { invoke } from "./invoke.js";
import { type FoundProvider, identityOf, readParameters, USAGE } from "./parameters.js";
import type { Warn } from "./plugin/diagnostics.js";
import { openSession, type Session } from "./plugin/session.js";
import { Lifecycle } from "./resources/lifecycle.js";
import { DESCRIPTION_KEY, describeMembers } from "./schema/description.js";
import { terraformMapping } from "./schema/mapping.js";
import { packageSchema } from "./schema/package-schema.js";
import { checkSettings, configure } from "./settings.js";
import { providerCache } from "./source/cache.js";
import { findProvider } from "./source/find.js";

export function component(context: ComponentContext): ComponentInstance {
  const warn = warnOnce(context);
  let found: FoundProvider | undefined;
  let started: Promise<Session> | undefined;
  /** Starts the provider on first use, since a question about its types may have a cached answer. */
  async function session(): Promise<Session> {
    if (!found) throw new PurlinError("USAGE", "terraform-provider needs the name of a provider", { hint: USAGE });
    return (started ??= openSession(found.command, identityOf(found), context, warn));
  }
  const running = async (): Promise<Session | undefined> => started?.catch(() => undefined);

  const handlers: Handlers<typeof ResourceProviderDefinition> = {
    handshake: () => ({ acceptSecrets: true }),
    getPluginInfo: () => ({ version: OUR_TERRAFORM_PLUGIN.version }),
    async parameterize(request) {
      found = await findProvider(readParameters(request), context);
      await (await running())?.close();
      started = undefined;
      return identityOf(found);
    },
    async getSchema() {
      const { catalog, identity } = await session();
      return { schema: JSON.stringify(packageSchema(catalog, identity)) };
    },
    async getMapping({ key, provider }) {
      if (!found || (provider && provider !== found.name)) return {};
      const reply = (text: string): Partial<GetMappingResponse> => ({ provider: found?.name, data: Buffer.from(text) });
      if (key.startsWith(DESCRIPTION_KEY))
        return reply(
          await describeMembers(found, key, providerCache(context.env), async () => (await session()).catalog),
        );
      if (key !== "terraform") return {};
      const { catalog, identity } = await session();
      return reply(JSON.stringify(terraformMapping(catalog, identity)));
    },
    checkConfig: async (request) => checkSettings(await session(), request),
    // As in Terraform, no setting of a provider replaces its resources.
    diffConfig: () => ({}),
    async configure(request) {
      await configure(await session(), request);
      return { acceptSecrets: true, supportsPreview: true };
    },
    check: async (request) => new Lifecycle(await session(), request.urn).check(request),
    diff: async (request) => new Lifecycle(await session(), request.urn).diff(request),
    create: async (request) => new Lifecycle(await session(), request.urn).create(request),
    read: async (request) => new Lifecycle(await session(), request.urn).read(request),
    update: async (request) => new Lifecycle(await session(), request.urn).update(request),
    async delete(request) {
      await new Lifecycle(await session(), request.urn).delete(request);
      return {};
    },
    invoke: async (request) => invoke(await session(), request),
    async cancel() {
      await (await running())?.client.query((calls) => calls.stopProvider({}));
      return {};
    },
  };
  return {
    services: [implement(ResourceProviderDefinition, handlers)],
    capabilities: [DELETES_BEFORE_REPLACING],
    close: async () => (await running())?.close(),
  };
}

/** Logs each warning once. A change is planned several times, with the same warnings each time. */
function warnOnce({ args, network, output }: ComponentContext): Warn {
  const address = args.at(-1);
  const engine = address ? createClient(EngineDefinition, network.connect(address)) : undefined;
  const given = new Set<string>();
  return async (message, urn) => {
    const key = JSON.stringify([message, urn]);
    if (given.has(key)) return;
    given.add(key);
    const logged = await engine?.log({ severity: LogSeverity.WARNING, message, urn }).catch(() => undefined);
    if (!logged) output("stderr", `warning: ${message}\n`);
  };
}
