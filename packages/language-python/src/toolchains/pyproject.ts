import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Job } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";

/** What the SDK of Pulumi 3.260 needs. */
const PYTHON_RANGE = ">=3.10,<4";

/**
 * Writes a pyproject.toml that Poetry 2 and uv both read, if the program has only a requirements.txt. For a new
 * project, which has a `projectName`, that file is then removed.
 */
export async function declareInPyproject({ programDirectory }: Job, projectName?: string): Promise<void> {
  const [source, target] = [join(programDirectory, "requirements.txt"), join(programDirectory, "pyproject.toml")];
  if (existsSync(target) || !existsSync(source)) return;
  await writeFile(target, pyprojectFor(projectName ?? basename(programDirectory), await readFile(source), source));
  if (projectName) await rm(source);
}

export function pyprojectFor(projectName: string, requirements: Buffer, path: string): string {
  // PowerShell writes `pip freeze > requirements.txt` as UTF-16.
  const text = new TextDecoder(requirements[0] === 0xff ? "utf-16le" : "utf-8").decode(requirements);
  const dependencies = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const requirement = line.replace(/(^|\s)#.*/, "").trim();
    if (!/^[-./]|\\$/.test(requirement)) return requirement ? `  ${JSON.stringify(requirement)},` : [];
    throw new PurlinError("MANIFEST_INVALID", `${path}:${index + 1}: only pip understands this line`, {
      hint: "Write a pyproject.toml yourself, or use the toolchain pip.",
    });
  });
  const name = projectName.replace(/[^a-z\d]+/gi, "-").replace(/^-|-$/g, "") || "program";
  return [
    ...["[project]", `name = "${name}"`, 'version = "0.1.0"', `requires-python = "${PYTHON_RANGE}"`],
    ...["dependencies = [", ...dependencies, "]", "", "[tool.poetry]", "package-mode = false", ""],
  ].join("\n");
}
