import { serveComponent } from "@purlin/plugin-kit";
import { component } from "./component.js";

await serveComponent(component, "token");
