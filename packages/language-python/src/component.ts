import { choicePrompt, type Job, languageHost, tool } from "@purlin/language-kit";
import { type Component, tryTool } from "@purlin/plugin-kit";
import { directDependencies, findPackages } from "./discovery.js";
import { type PythonEnvironment, openEnvironment } from "./environment.js";
import { readOptions, TOOLCHAINS } from "./options.js";
import { installPlugin, pluginCommand, runProgram } from "./run.js";
import { sdks } from "./sdks.js";
import { chooseToolchain } from "./toolchains/choose.js";

export const component: Component = languageHost(() => {
  // One run asks for the packages and then runs the program, and a look at the environment starts an interpreter.
  const opened = new Map<string, Promise<PythonEnvironment>>();
  function environmentOf(job: Job): Promise<PythonEnvironment> {
    const key = JSON.stringify([job.rootDirectory, job.programDirectory, job.options]);
    const environment = opened.get(key) ?? openEnvironment(job, chooseToolchain(job));
    opened.set(key, environment);
    environment.catch(() => opened.delete(key));
    return environment;
  }

  return {
    packages: async (job) => findPackages((await environmentOf(job)).distributions),
    run: async (job, request) => runProgram(job, request, await environmentOf(job)),
    pluginCommand,
    sdks,
    async install(job, { isPlugin, useLanguageVersionTools }) {
      opened.clear();
      const toolchain = chooseToolchain(job, { isPlugin, installsPython: useLanguageVersionTools });
      await (isPlugin ? installPlugin(job, toolchain) : toolchain.install());
    },
    async dependencies(job, transitive) {
      const { distributions } = await openEnvironment(job, chooseToolchain(job), false);
      return (transitive ? distributions : directDependencies(distributions)).map(({ name, version }) => ({
        name,
        version,
      }));
    },
    async about(job) {
      const toolchain = chooseToolchain(job);
      const { python, version } = await openEnvironment(job, toolchain, false);
      const asked =
        toolchain.name === "pip" ? tool(job, python, "-m", "pip", "--version") : tool(job, toolchain.name, "--version");
      const toolchainVersion = /\d+(\.\d+)+/.exec((await tryTool(asked)).stdout)?.[0] ?? "not installed";
      const typechecker = readOptions(job.options).typechecker ?? "none";
      return { executable: python, version, metadata: { toolchain: toolchain.name, toolchainVersion, typechecker } };
    },
    prompts({ options }) {
      const { toolchain, virtualenv } = readOptions(options);
      if (!toolchain)
        return Promise.resolve([choicePrompt("toolchain", "The tool that installs dependencies", TOOLCHAINS)]);
      return Promise.resolve(
        toolchain === "pip" && !virtualenv
          ? [choicePrompt("virtualenv", "The folder of the virtual environment", ["venv"])]
          : [],
      );
    },
    template: (job, projectName) => chooseToolchain(job).prepare(projectName),
  };
});
