import { serveComponent } from "@purlin/plugin-kit";
import { component } from "./provider.js";

await serveComponent(component, "loopback");
