import { type Job, requireExecutable, tool } from "@purlin/language-kit";
import { tryTool } from "@purlin/plugin-kit";
import { declareInPyproject } from "./pyproject.js";
import { editable, inVirtualenv, installWith, localPath, type Toolchain } from "./toolchain.js";

export function poetry(job: Job): Toolchain {
  const executable = (): Promise<string> => requireExecutable(job, ["poetry"], "Run `pipx install poetry`.");
  return {
    name: "poetry",
    async locate() {
      const { code, stdout } = await tryTool(tool(job, await executable(), "env", "info", "--path"));
      return code === 0 && stdout.trim() ? inVirtualenv(stdout.trim(), job.env) : undefined;
    },
    async install() {
      const command = await executable();
      await declareInPyproject(job);
      await installWith(job, tool(job, command, "install", "--no-ansi", "--no-interaction"));
    },
    async link(path) {
      const command = await executable();
      await declareInPyproject(job);
      const flags = ["--lock", "--no-ansi", "--no-interaction", ...editable(path)];
      await installWith(job, tool(job, command, "add", ...flags, localPath(job.programDirectory, path)));
    },
    prepare: (projectName) => declareInPyproject(job, projectName),
    remedy: (requirement) => `Run \`poetry add '${requirement}'\` and \`purlin install\` in ${job.programDirectory}.`,
  };
}
