import { existsSync } from "node:fs";
import { join } from "node:path";
import { findUpwards, type Job, tool } from "@purlin/language-kit";
import { inVirtualenv, installWith, systemPython, type Toolchain } from "./toolchain.js";

/** Without a virtual environment it uses the interpreter on PATH, which may be in one that the user has activated. */
export function pip(job: Job, virtualenv: string | undefined): Toolchain {
  const locate: Toolchain["locate"] = async () =>
    virtualenv ? inVirtualenv(virtualenv, job.env) : { python: await systemPython(job), env: job.env, virtualenv };
  return {
    name: "pip",
    locate,
    async install() {
      if (virtualenv && !(await locate()))
        await installWith(job, tool(job, await systemPython(job), "-m", "venv", virtualenv));
      const { python = "", env = job.env } = (await locate()) ?? {};
      const requirements = findUpwards(job.programDirectory, ["requirements.txt"]);
      const isOwn =
        requirements?.startsWith(job.rootDirectory) ||
        (requirements && !existsSync(join(job.programDirectory, "pyproject.toml")));
      if (requirements && isOwn)
        await installWith(job, {
          ...tool(job, python, "-m", "pip", "install", "-r", requirements),
          cwd: join(requirements, ".."),
          env,
        });
    },
    prepare: () => Promise.resolve(),
    remedy: (requirement) =>
      `Put "${requirement}" in requirements.txt, and run \`purlin install\` in ${job.rootDirectory}.`,
  };
}
