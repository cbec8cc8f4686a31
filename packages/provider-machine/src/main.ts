import { serveComponent } from "@purlin/plugin-kit";
import { implement } from "@purlin/protocol";
import { ResourceProviderDefinition } from "@purlin/protocol/pulumi/provider";
import { openTelemetry } from "@purlin/telemetry";
import { createHandlers } from "./provider.js";

await serveComponent(
  (context) => ({ services: [implement(ResourceProviderDefinition, createHandlers(context))] }),
  "loopback",
  openTelemetry,
);
