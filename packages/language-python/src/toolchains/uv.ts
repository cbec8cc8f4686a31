import { dirname, resolve } from "node:path";
import { findUpwards, type Job, requireExecutable, tool } from "@purlin/language-kit";
import { findExecutable, isEnabled, runTool, type ToolSpec } from "@purlin/plugin-kit";
import { declareInPyproject } from "./pyproject.js";
import { editable, inVirtualenv, installWith, localPath, type Toolchain } from "./toolchain.js";

export function uv(job: Job, virtualenv: string | undefined): Toolchain {
  /** The members of a workspace share the environment beside its lock file. */
  function environment(): string {
    const marker =
      findUpwards(job.programDirectory, ["uv.lock"]) ?? findUpwards(job.programDirectory, ["pyproject.toml"]);
    return (
      virtualenv ?? resolve(marker ? dirname(marker) : job.programDirectory, job.env.UV_PROJECT_ENVIRONMENT || ".venv")
    );
  }
  /** It removes nothing: other members of a workspace may need what this one does not. */
  function syncCommand(command: string): ToolSpec {
    const env = { ...job.env, ...(virtualenv && { UV_PROJECT_ENVIRONMENT: virtualenv }) };
    return { ...tool(job, command, "sync", "--inexact"), env };
  }
  return {
    name: "uv",
    locate: () => Promise.resolve(inVirtualenv(environment(), job.env)),
    async install() {
      const command = await requireExecutable(job, ["uv"], "Run `pipx install uv`.");
      await declareInPyproject(job);
      await installWith(job, syncCommand(command));
    },
    async sync() {
      // An image may have a finished environment and no uv.
      const command = await findExecutable("uv", job.env);
      if (!command || isEnabled(job.env, "UV_NO_SYNC") || !findUpwards(job.programDirectory, ["pyproject.toml"]))
        return;
      await runTool(syncCommand(command), {
        code: "INSTALL_FAILED",
        hint: "Correct that, or set UV_NO_SYNC=1 to run on the environment as it is.",
      });
    },
    async link(path) {
      const command = await requireExecutable(job, ["uv"], "Run `pipx install uv`.");
      await declareInPyproject(job);
      await installWith(
        job,
        tool(job, command, "add", "--frozen", ...editable(path), localPath(job.programDirectory, path)),
      );
    },
    prepare: (projectName) => declareInPyproject(job, projectName),
    remedy: (requirement) => `Run \`uv add '${requirement}'\` in ${job.programDirectory}.`,
  };
}
