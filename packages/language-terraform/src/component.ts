import { languageHost } from "@purlin/language-kit";
import { PULUMI_VERSION, PurlinError } from "@purlin/model";
import type { Component } from "@purlin/plugin-kit";
import { installProgram, runProgram } from "./program.js";

export const component: Component = languageHost(({ network }) => ({
  run: (job, request) => runProgram(job, request, network),
  install: (job) => installProgram(job, network),
  // The providers are Terraform's, which the run itself finds.
  packages: () => Promise.resolve([]),
  dependencies: () => Promise.resolve([]),
  pluginCommand: () =>
    Promise.reject(
      new PurlinError("COMMAND_UNSUPPORTED", "a plugin cannot be written in Terraform's language", {
        hint: "`purlin package add tf-module FOLDER` makes a package of a module.",
      }),
    ),
  about: () => Promise.resolve({ executable: process.execPath, version: PULUMI_VERSION }),
  prompts: () => Promise.resolve([]),
  template: () => Promise.resolve(),
}));
