import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Project } from "../../language-kit/test/harness.js";

/** The interpreter itself, and not a version manager's script. */
const PYTHON = execFileSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" }).trim();

/** A project on the real interpreter, with the stand-in SDK as its only package. */
export function pythonProject(files: Record<string, string> = {}): Project {
  const project = new Project(files).tool("python3", `exec '${PYTHON}' -S "$@"`);
  project.env.PYTHONPATH = `${project.path("site-packages")}:${fileURLToPath(new URL("fixtures/sdk", import.meta.url))}`;
  return project;
}
