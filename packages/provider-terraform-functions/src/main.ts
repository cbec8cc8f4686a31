import { serveComponent } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { openTelemetry } from "@purlin/telemetry";
import { DATA_HANDLERS } from "./data.js";
import { callFunction } from "./functions.js";
import { packageSchema, VERSION } from "./schema.js";

await serveComponent(
  (context) => ({
    services: [
      implement(ResourceProviderDefinition, {
        ...DATA_HANDLERS,
        getPluginInfo: () => ({ version: VERSION }),
        getSchema: () => ({ schema: JSON.stringify(packageSchema()) }),
        configure: () => ({ acceptSecrets: true, supportsPreview: true }),
        cancel: () => ({}),
        invoke: ({ tok, args }) => ({ return: callFunction(tok, args, context) }),
      }),
    ],
  }),
  "loopback",
  openTelemetry,
);
