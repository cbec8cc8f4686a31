// The first code in a program's process. It prepares the program's own SDK, and then hands over to it.
import "./plain-errors.js";
import { readFileSync, writeSync } from "node:fs";
import Module from "node:module";
import { useBundledCompiler } from "./in-program/bundled-compiler.js";
import { watchCompletion } from "./in-program/completion.js";
import { passLargeConfig } from "./in-program/large-config.js";
import { loadSdkLazily } from "./in-program/lazy-modules.js";
import {
  COMPILER_DESCRIPTORS,
  HOST_DESCRIPTOR,
  type LaunchPlan,
  type Startup,
  STARTUP_VARIABLE,
} from "./in-program/plan.js";
import { registerTypeScript } from "./in-program/register-typescript.js";
import { sdkLoader } from "./in-program/sdk-loader.js";
import {
  dropDebugMessages,
  parseSourceMapsEarly,
  reuseMappedStacks,
  skipDebugStacks,
} from "./in-program/speed-patches.js";
import { keepOutputsApart } from "./in-program/stack-references.js";

const { sdk, patchesForSpeed, hasNativeCompiler, compileCache } = JSON.parse(
  process.env[STARTUP_VARIABLE] ?? "",
) as Startup;
Reflect.deleteProperty(process.env, STARTUP_VARIABLE);
// Node has this from 22.8 on.
if (compileCache) (Module as { enableCompileCache?: (folder: string) => unknown }).enableCompileCache?.(compileCache);

const load = sdkLoader(sdk);
if (hasNativeCompiler) useBundledCompiler(load);
if (patchesForSpeed) {
  loadSdkLazily(load);
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) skipDebugStacks(load);
  parseSourceMapsEarly(load);
}
const isBun = "bun" in process.versions;
watchCompletion(load, { process, isBun, console, report: (verdict) => writeSync(HOST_DESCRIPTOR, verdict) });

// This waits for the type check. None of the program's code runs before it.
const plan = JSON.parse(readFileSync(HOST_DESCRIPTOR, "utf8")) as LaunchPlan;
process.argv.push(...(plan.late?.args ?? []));
Object.assign(process.env, plan.late?.env);
if (plan.config) passLargeConfig(load, plan.config);
if (plan.outputNeeded) keepOutputsApart(load, plan.outputNeeded);
registerTypeScript(load, plan, COMPILER_DESCRIPTORS);
if (patchesForSpeed) {
  if (plan.dropsDebugMessages) dropDebugMessages(load);
  reuseMappedStacks(load);
}

// The SDK's script becomes `require.main` and `process.argv[1]`, as it is under Pulumi.
process.argv[1] = load.resolve("./cmd/run");
// Bun's `runMain` does nothing.
if (isBun) load(process.argv[1]);
else Module.runMain(process.argv[1]);
