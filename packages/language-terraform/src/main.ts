import { serveComponent } from "@purlin/plugin-kit";
import { openTelemetry } from "@purlin/telemetry";
import { component } from "./component.js";

await serveComponent(component, "loopback", openTelemetry);
