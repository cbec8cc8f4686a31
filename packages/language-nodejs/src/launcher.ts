// The first code in a program's process. It prepares the program's own SDK, and then hands over to it.
import "./plain-errors.js";
import { readFileSync } from "node:fs";
import { enableModuleCache } from "@purlin/module-cache";
import { cheapenDebugStacks, dropDebugMessages, passLargeConfig, reuseMappedStacks } from "./in-program/adjust-sdk.js";
import { watchCompletion } from "./in-program/completion.js";
import { deferUnusedModules } from "./in-program/defer-sdk.js";
import { HOST_DESCRIPTOR, type LaunchPlan, type Places, PLACES_VARIABLE } from "./in-program/plan.js";
import { registerTypeScript } from "./in-program/register-typescript.js";
import { sdkLoader } from "./in-program/sdk-loader.js";

const { sdk, home } = JSON.parse(process.env[PLACES_VARIABLE] ?? "") as Places;
Reflect.deleteProperty(process.env, PLACES_VARIABLE);
const load = sdkLoader(sdk);
enableModuleCache({ home, name: process.cwd(), covers: (file) => file.includes("/node_modules/") });
deferUnusedModules(sdk, load);
cheapenDebugStacks(load);
watchCompletion(load);

// This waits for the type check. None of the program's code runs before it.
const plan = JSON.parse(readFileSync(HOST_DESCRIPTOR, "utf8")) as LaunchPlan;
if (plan.dropsDebugMessages) dropDebugMessages(load);
if (plan.config) passLargeConfig(load, plan.config);
if (plan.typescript) registerTypeScript(load, plan.typescript);
reuseMappedStacks(load);
load("./cmd/run");
