import { PurlinError } from "@purlin/model";
import { OUR_TERRAFORM_PLUGIN } from "@purlin/plugin-host";
import { type ComponentContext, type ComponentInstance, DELETES_BEFORE_REPLACING } from "@purlin/plugin-kit";
import { createClient, type Handlers, implement } from "@purlin/protocol";
import { EngineDefinition, LogSeverity } from "@purlin/protocol/pulumi/engine";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { invoke } from "./invoke.js";
import { identityOf, readParameters, USAGE } from "./parameters.js";
import type { Warn } from "./plugin/diagnostics.js";
import { openSession, type Session } from "./plugin/session.js";
import { Lifecycle } from "./resources/lifecycle.js";
import { terraformMapping } from "./schema/mapping.js";
import { packageSchema } from "./schema/package-schema.js";
import { checkSettings, configure } from "./settings.js";
import { findProvider } from "./source/find.js";

export function component(context: ComponentContext): ComponentInstance {
  const warn = warnOnce(context);
  let current: Session | undefined;
  const session = (): Session => {
    if (current) return current;
    throw new PurlinError("USAGE", "terraform-provider needs the name of a provider", { hint: USAGE });
  };

  const handlers: Handlers<typeof ResourceProviderDefinition> = {
    handshake: () => ({ acceptSecrets: true }),
    getPluginInfo: () => ({ version: OUR_TERRAFORM_PLUGIN.version }),
    async parameterize(request) {
      const found = await findProvider(readParameters(request), context);
      const identity = identityOf(found);
      await current?.close();
      current = await openSession(found.command, identity, context, warn);
      return identity;
    },
    getSchema: () => ({ schema: JSON.stringify(packageSchema(session().catalog, session().identity)) }),
    getMapping({ key, provider }) {
      if (!current || key !== "terraform" || (provider && provider !== current.identity.name)) return {};
      const mapping = terraformMapping(current.catalog, current.identity);
      return { provider: current.identity.name, data: Buffer.from(JSON.stringify(mapping)) };
    },
    checkConfig: (request) => checkSettings(session(), request),
    // As in Terraform, no setting of a provider replaces its resources.
    diffConfig: () => ({}),
    async configure(request) {
      await configure(session(), request);
      return { acceptSecrets: true, supportsPreview: true };
    },
    check: (request) => new Lifecycle(session(), request.urn).check(request),
    diff: (request) => new Lifecycle(session(), request.urn).diff(request),
    create: (request) => new Lifecycle(session(), request.urn).create(request),
    read: (request) => new Lifecycle(session(), request.urn).read(request),
    update: (request) => new Lifecycle(session(), request.urn).update(request),
    async delete(request) {
      await new Lifecycle(session(), request.urn).delete(request);
      return {};
    },
    invoke: (request) => invoke(session(), request),
    async cancel() {
      await current?.client.query((calls) => calls.stopProvider({}));
      return {};
    },
  };
  return {
    services: [implement(ResourceProviderDefinition, handlers)],
    capabilities: [DELETES_BEFORE_REPLACING],
    close: async () => current?.close(),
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
