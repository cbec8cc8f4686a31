import { languageHost } from "@purlin/language-kit";
import { type Component, ENGINE_CHECKS_COMPLETION, runTool } from "@purlin/plugin-kit";
import { findDependencies, findPackages } from "./discovery.js";
import { go, install } from "./go.js";
import { readOptions } from "./options.js";
import { pluginCommand, runProgram } from "./run.js";
import { sdks } from "./sdks.js";

export const component: Component = languageHost(() => ({
  // No code of ours runs inside a compiled program.
  capabilities: [ENGINE_CHECKS_COMPLETION],
  packages: async (job) => (readOptions(job.options).binary ? [] : findPackages(job)),
  dependencies: findDependencies,
  run: runProgram,
  pluginCommand,
  install,
  sdks,
  async about(job) {
    const asked = await go(job, "env", "GOVERSION");
    return { executable: asked.command, version: (await runTool(asked)).trim() };
  },
  // Go has one toolchain, so a new project has nothing to choose and nothing to be fitted to.
  prompts: () => Promise.resolve([]),
  template: () => Promise.resolve(),
}));
