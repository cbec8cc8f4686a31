import { existsSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { type Job, requireExecutable } from "@purlin/language-kit";
import { type Environment, runTool, type ToolSpec } from "@purlin/plugin-kit";

/** An interpreter, and the variables that activate its environment. */
export interface Interpreter {
  readonly python: string;
  readonly env: Environment;
  readonly virtualenv: string | undefined;
}

/** A way to keep the dependencies of one program. */
export interface Toolchain {
  readonly name: "pip" | "poetry" | "uv";
  /** Undefined while the virtual environment does not exist. */
  locate(): Promise<Interpreter | undefined>;
  /** Makes the environment if it is missing, and installs the declared dependencies. */
  install(): Promise<void>;
  /** Brings an environment that exists up to date before a run, where the toolchain's own way to run does so. */
  sync?(): Promise<void>;
  /** Declares the dependencies of a requirements.txt in the toolchain's own way. */
  prepare(projectName: string): Promise<void>;
  /** Declares a dependency on a folder or a wheel. The path is absolute. */
  link(path: string): Promise<void>;
  /** How the user gets a package. */
  remedy(requirement: string): string;
}

export function inVirtualenv(folder: string, { PYTHONHOME, ...env }: Environment): Interpreter | undefined {
  const bin = join(folder, "bin");
  const python = join(bin, "python");
  const PATH = [bin, env.PATH].filter(Boolean).join(delimiter);
  return existsSync(python) ? { python, virtualenv: folder, env: { ...env, PATH, VIRTUAL_ENV: folder } } : undefined;
}

export function systemPython(job: Pick<Job, "env">): Promise<string> {
  const { PULUMI_PYTHON_CMD: chosen } = job.env;
  const remedy =
    "Install Python 3, as with `apt install python3 python3-venv` or `brew install python`, or name it in PULUMI_PYTHON_CMD.";
  return requireExecutable(job, chosen ? [chosen] : ["python3", "python"], remedy);
}

/** A folder is installed as a link, so that an SDK that is generated again takes effect. */
export function editable(path: string): string[] {
  return path.endsWith(".whl") ? [] : ["--editable"];
}

/** With `./` in front, so that no tool takes it for a name or a flag. */
export function localPath(from: string, path: string): string {
  return relative(from, path).replace(/^(?!\.\.\/)/, "./");
}

export async function installWith({ output }: Job, spec: ToolSpec): Promise<void> {
  await runTool(
    { ...spec, output },
    { code: "INSTALL_FAILED", hint: "Its output says why. Correct that, and run `purlin install`." },
  );
}
