import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findUpwards, type Job, tool } from "@purlin/language-kit";
import { readText, writeAtomically } from "@purlin/workspace";
import { inVirtualenv, installWith, localPath, systemPython, type Toolchain } from "./toolchain.js";

function requirementsOf({ programDirectory, rootDirectory }: Job): string | undefined {
  const path = findUpwards(programDirectory, ["requirements.txt"]);
  return path?.startsWith(rootDirectory) || !existsSync(join(programDirectory, "pyproject.toml")) ? path : undefined;
}

async function addRequirement(requirements: string, path: string): Promise<void> {
  const file = await readText(requirements);
  const text = file?.text ?? "";
  const folder = dirname(requirements);
  const listed = text.split("\n").map((line) => line.replace(/(^|\s)#.*|^\s*(-e|--editable)\s+/g, "").trim());
  if (listed.some((line) => line && resolve(folder, line) === path)) return;
  const longer = `${text.replace(/[^\n]$/, "$&\n")}${localPath(folder, path)}\n`;
  await writeAtomically(requirements, file?.encode(longer) ?? longer);
}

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
      const requirements = requirementsOf(job);
      if (requirements)
        await installWith(job, {
          ...tool(job, python, "-m", "pip", "install", "-r", requirements),
          cwd: join(requirements, ".."),
          env,
        });
    },
    link: (path) => addRequirement(requirementsOf(job) ?? join(job.programDirectory, "requirements.txt"), path),
    prepare: () => Promise.resolve(),
    remedy: (requirement) =>
      `Put "${requirement}" in requirements.txt, and run \`purlin install\` in ${job.rootDirectory}.`,
  };
}
