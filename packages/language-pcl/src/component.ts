import { PULUMI_VERSION, PurlinError } from "@purlin/model";
import { languageHost } from "@purlin/language-kit";
import { directorySource, requiredPackages } from "@purlin/pcl";
import type { Component } from "@purlin/plugin-kit";
import { generationMethods } from "./generation.js";
import { runProgram } from "./run.js";

export const component: Component = languageHost(({ network }) => ({
  generation: generationMethods(network),
  run: (job, request) => runProgram(job, request, network),
  async packages({ programDirectory }) {
    return (await requiredPackages(directorySource(programDirectory))).map(
      ({ name, version, downloadUrl, parameterization: own }) => ({
        kind: "resource",
        name,
        version: version ?? "",
        server: downloadUrl ?? "",
        parameterization: own && { ...own, value: Buffer.from(own.value, "base64") },
      }),
    );
  },
  async dependencies({ programDirectory }) {
    const named = (await requiredPackages(directorySource(programDirectory))).map(
      (each) => each.parameterization ?? each,
    );
    return named.map(({ name, version = "" }) => ({ name, version }));
  },
  pluginCommand: () => Promise.reject(new PurlinError("COMMAND_UNSUPPORTED", "a plugin cannot be written in PCL")),
  about: () => Promise.resolve({ executable: process.execPath, version: PULUMI_VERSION }),
  // There is no SDK, and no toolchain to choose.
  install: () => Promise.resolve(),
  prompts: () => Promise.resolve([]),
  template: () => Promise.resolve(),
}));
