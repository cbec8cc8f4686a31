import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Job, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { runTool } from "@purlin/plugin-kit";
import { systemPython } from "./toolchain.js";

/** What the SDK of Pulumi 3.260 needs. */
const OLDEST_MINOR = 10;

/**
 * Writes a pyproject.toml that Poetry 2 and uv both read, if the program has only a requirements.txt. For a new
 * project, which has a `projectName`, that file is then removed.
 */
export async function declareInPyproject(job: Job, projectName?: string): Promise<void> {
  const { programDirectory } = job;
  const source = join(programDirectory, "requirements.txt");
  const target = join(programDirectory, "pyproject.toml");
  if (existsSync(target) || !existsSync(source)) return;
  await writeFile(
    target,
    pyprojectFor(projectName ?? basename(programDirectory), await readFile(source), source, await minorVersion(job)),
  );
  if (projectName) await rm(source);
}

/** The lowest Python 3 for `requires-python`. It is the installed one, since packages have to suit the whole range. */
async function minorVersion(job: Job): Promise<number> {
  const printed = await systemPython(job)
    .then((python) => runTool(tool(job, python, "--version")))
    .catch(() => "");
  return Math.max(Number(/ 3\.(\d+)/.exec(printed)?.[1] ?? 0), OLDEST_MINOR);
}

function pyprojectFor(projectName: string, requirements: Buffer, path: string, minor: number): string {
  // PowerShell writes `pip freeze > requirements.txt` as UTF-16.
  const text = new TextDecoder(requirements[0] === 0xff ? "utf-16le" : "utf-8").decode(requirements);
  const dependencies = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const requirement = line.replace(/(^|\s)#.*/, "").trim();
    // The name of a wheel's file begins with that of its package.
    const wheel = /^[./].*\/([\w.]+)-[^/]+\.whl$/.exec(requirement)?.[1];
    if (wheel) return `  ${JSON.stringify(`${wheel} @ ${pathToFileURL(resolve(dirname(path), requirement)).href}`)},`;
    if (!/^[-./]|\\$/.test(requirement)) return requirement ? `  ${JSON.stringify(requirement)},` : [];
    throw new PurlinError("MANIFEST_INVALID", `${path}:${index + 1}: only pip understands this line`, {
      hint: "Write a pyproject.toml yourself, or use the toolchain pip.",
    });
  });
  const name = projectName.replace(/[^a-z\d]+/gi, "-").replace(/^-|-$/g, "") || "program";
  return [
    "[project]",
    `name = "${name}"`,
    'version = "0.1.0"',
    `requires-python = ">=3.${minor},<4"`,
    "dependencies = [",
    ...dependencies,
    "]",
    "",
    "[tool.poetry]",
    "package-mode = false",
    "",
  ].join("\n");
}
