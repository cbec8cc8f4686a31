import { choicePrompt, type Language, languageHost, tool } from "@purlin/language-kit";
import { type Component, runTool, tryTool } from "@purlin/plugin-kit";
import { findDependencies, findPackages } from "./discovery.js";
import { findExecutableOf } from "./executable.js";
import { PACKAGE_MANAGERS, readOptions, type Runtime } from "./options.js";
import { choosePackageManager, fitToPackageManager, install } from "./package-manager.js";
import { pluginCommand, runProgram } from "./run.js";
import { sdks } from "./sdks.js";

export { startEarly } from "./early-start.js";

/** With the argument `--runtime=bun`, it is the host of that runtime. */
export const component: Component = languageHost(({ args }) =>
  hostOf(args.includes("--runtime=bun") ? "bun" : "nodejs"),
);

function hostOf(runtime: Runtime): Language {
  return {
    packages: ({ programDirectory }) => findPackages(programDirectory),
    dependencies: ({ programDirectory }, transitive) => findDependencies(programDirectory, transitive),
    run: (job, request) => runProgram(job, runtime, request),
    sdks,
    pluginCommand: (job, request) => pluginCommand(job, runtime, request),
    install: (job, request) => install(job, runtime, request),
    template: (job) => fitToPackageManager(job, runtime),
    prompts: ({ options }) =>
      Promise.resolve(
        readOptions(options).packageManager || runtime === "bun"
          ? []
          : [choicePrompt("packagemanager", "The package manager", PACKAGE_MANAGERS)],
      ),
    async about(job) {
      const executable = await findExecutableOf(job, runtime);
      const packagemanager = await choosePackageManager(job, runtime);
      const [version, manager] = await Promise.all([
        runTool(tool(job, executable, "--version")),
        tryTool(tool(job, packagemanager, "--version")).catch(() => undefined),
      ]);
      const packagemanagerVersion = manager?.stdout.trim() ?? "not installed";
      return { executable, version: version.trim(), metadata: { packagemanager, packagemanagerVersion } };
    },
  };
}
