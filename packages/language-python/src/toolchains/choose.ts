import { basename, resolve } from "node:path";
import { findUpwards, type Job, requireExecutable, tool } from "@purlin/language-kit";
import { readOptions } from "../options.js";
import { pip } from "./pip.js";
import { poetry } from "./poetry.js";
import { installWith, type Toolchain } from "./toolchain.js";
import { uv } from "./uv.js";

/** A plugin always gets a virtual environment, so that its dependencies stay apart from the program's. */
export function chooseToolchain(job: Job, { isPlugin = false, installsPython = false } = {}): Toolchain {
  const options = readOptions(job.options);
  const virtualenv = options.virtualenv && resolve(job.rootDirectory, options.virtualenv);
  const name =
    options.toolchain ?? basename(findUpwards(job.programDirectory, ["uv.lock", "poetry.lock"]) ?? "pip", ".lock");
  // uv installs the Python that a project names by itself.
  if (name === "uv") return uv(job, virtualenv);
  const toolchain =
    name === "poetry"
      ? poetry(job)
      : pip(job, virtualenv ?? (isPlugin ? resolve(job.rootDirectory, "venv") : undefined));
  return installsPython
    ? { ...toolchain, install: () => installPython(job).then(() => toolchain.install()) }
    : toolchain;
}

async function installPython(job: Job): Promise<void> {
  if (!findUpwards(job.programDirectory, [".python-version"])) return;
  const pyenv = await requireExecutable(job, ["pyenv"], "Install pyenv, or leave out --use-language-version-tools.");
  await installWith(job, tool(job, pyenv, "install", "--skip-existing"));
}
