import { serveComponent } from "@purlin/plugin-kit";
import { openTelemetry } from "@purlin/telemetry";
import { component } from "./package/provider.js";

await serveComponent(component, "loopback", openTelemetry);
