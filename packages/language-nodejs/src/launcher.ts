// The first code in a program's process. It prepares the program's own SDK, and then hands over to it.
import "./plain-errors.js";
import { readFileSync } from "node:fs";
import { enableModuleCache } from "@purlin/module-cache";
import { cheapenDebugStacks, dropDebugMessages, passLargeConfig, reuseMappedStacks } from "./in-program/adjust-sdk.js";
import { watchCompletion } from "./in-program/completion.js";
import { deferUnusedModules } from "./in-program/defer-sdk.js";
import { HOST_DESCRIPTOR, type LaunchPlan } from "./in-program/plan.js";
import { registerTypeScript } from "./in-program/register-typescript.js";
import { sdkLoader } from "./in-program/sdk-loader.js";

const plan = JSON.parse(readFileSync(HOST_DESCRIPTOR, "utf8")) as LaunchPlan;
const load = sdkLoader(plan.sdk);
enableModuleCache({ home: plan.home, name: process.cwd(), covers: (file) => file.includes("/node_modules/") });
deferUnusedModules(plan.sdk, load);
cheapenDebugStacks(load);
if (plan.dropsDebugMessages) dropDebugMessages(load);
watchCompletion(load);
if (plan.config) passLargeConfig(load, plan.config);
if (plan.typescript) registerTypeScript(load, plan.typescript);
reuseMappedStacks(load);
load("./cmd/run");
