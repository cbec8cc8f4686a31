// Loaded before a plugin whose project has TypeScript 7 or later, which the SDK cannot compile with.
import { disableTsNode, useBundledCompiler } from "./in-program/bundled-compiler.js";
import { type PluginStartup, STARTUP_VARIABLE } from "./in-program/plan.js";
import { registerTypeScript } from "./in-program/register-typescript.js";
import { sdkLoader } from "./in-program/sdk-loader.js";

// Processes that the plugin forks inherit the flag that loads this, and not the variable.
const startup = process.env[STARTUP_VARIABLE];
if (startup) {
  Reflect.deleteProperty(process.env, STARTUP_VARIABLE);
  const { sdk, ...plan } = JSON.parse(startup) as PluginStartup;
  const load = sdkLoader(sdk);
  useBundledCompiler(load);
  disableTsNode(load);
  registerTypeScript(load, plan);
}
