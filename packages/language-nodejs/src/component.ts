import { choicePrompt, languageHost, tool } from "@purlin/language-kit";
import { type Component, runTool, tryTool } from "@purlin/plugin-kit";
import { findDependencies, findPackages } from "./discovery.js";
import { PACKAGE_MANAGERS, readOptions } from "./options.js";
import { choosePackageManager, fitToPackageManager, install } from "./package-manager.js";
import { findNode, pluginCommand, runProgram } from "./run.js";
import { sdks } from "./sdks.js";

export const component: Component = languageHost(() => ({
  packages: ({ programDirectory }) => findPackages(programDirectory),
  dependencies: ({ programDirectory }, transitive) => findDependencies(programDirectory, transitive),
  run: runProgram,
  sdks,
  pluginCommand,
  install,
  template: fitToPackageManager,
  prompts: ({ options }) =>
    Promise.resolve(
      readOptions(options).packageManager
        ? []
        : [choicePrompt("packagemanager", "The package manager", PACKAGE_MANAGERS)],
    ),
  async about(job) {
    const executable = await findNode(job);
    const packagemanager = await choosePackageManager(job);
    const [version, manager] = await Promise.all([
      runTool(tool(job, executable, "--version")),
      tryTool(tool(job, packagemanager, "--version")).catch(() => undefined),
    ]);
    const packagemanagerVersion = manager?.stdout.trim() ?? "not installed";
    return { executable, version: version.trim(), metadata: { packagemanager, packagemanagerVersion } };
  },
}));
