import type { ComponentContext, ComponentInstance } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { DATA_HANDLERS } from "./data.js";
import { callFunction } from "./functions.js";
import { packageSchema, VERSION } from "./schema.js";

export function component(context: ComponentContext): ComponentInstance {
  const provider = implement(ResourceProviderDefinition, {
    ...DATA_HANDLERS,
    getPluginInfo: () => ({ version: VERSION }),
    getSchema: () => ({ schema: JSON.stringify(packageSchema()) }),
    configure: () => ({ acceptSecrets: true, supportsPreview: true }),
    cancel: () => ({}),
    invoke: ({ tok, args }) => ({ return: callFunction(tok, args, context) }),
  });
  return { services: [provider] };
}
