import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { findUpwards, type Job, readJsonFile, requireExecutable, tool } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { isEnabled, runTool, type ToolSpec } from "@purlin/plugin-kit";
import type { InstallDependenciesRequest } from "@purlin/protocol/pulumi/language";
import { nearestPackage, yamlManifestPath } from "./manifest.js";
import { PACKAGE_MANAGERS, type PackageManager, readOptions, type Runtime } from "./options.js";

const BY_FILE: Readonly<Record<string, PackageManager>> = {
  "pnpm-lock.yaml": "pnpm",
  "pnpm-workspace.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};

/** Bun's `--production` would also refuse to change the lock file. */
const PRODUCTION_INSTALL: Readonly<Record<PackageManager, readonly string[]>> = {
  npm: ["install", "--omit=dev"],
  pnpm: ["install", "--prod"],
  yarn: ["install", "--production"],
  bun: ["install", "--omit=dev"],
};

/** The runtime option, else the package's own choice, else the nearest lock file, which may be a workspace's. */
export async function choosePackageManager(
  { options, programDirectory, env }: Job,
  runtime: Runtime,
): Promise<PackageManager> {
  if (runtime === "bun") return "bun";
  const own = await nearestPackage(programDirectory);
  const declared = own && (yamlManifestPath(own.directory) ? "pnpm@" : own.manifest.packageManager);
  return (
    readOptions(options).packageManager ??
    PACKAGE_MANAGERS.find((name) => typeof declared === "string" && declared.startsWith(`${name}@`)) ??
    BY_FILE[basename(findUpwards(programDirectory, Object.keys(BY_FILE)) ?? "")] ??
    (isEnabled(env, "PULUMI_PREFER_YARN") ? "yarn" : "npm")
  );
}

export async function install(
  job: Job,
  runtime: Runtime,
  { useLanguageVersionTools }: InstallDependenciesRequest,
): Promise<void> {
  const own = await nearestPackage(job.programDirectory);
  if (!own) {
    throw new PurlinError("MANIFEST_INVALID", `there is no package.json in ${job.programDirectory} or above it`, {
      hint: "Run `npm init --yes && npm install @pulumi/pulumi` there.",
    });
  }
  const manager = await choosePackageManager(job, runtime);
  const remedy =
    manager === "npm" ? "Install Node.js, which brings it along." : `Run \`npm install --global ${manager}\`.`;
  const prefix = useLanguageVersionTools && runtime === "nodejs" ? await installNodeVersion(job) : [];
  const [command, ...args] = [...prefix, prefix.length > 0 ? manager : await requireExecutable(job, [manager], remedy)];
  const spec = (...words: readonly string[]): ToolSpec => ({
    ...tool(job, command, ...args, ...words),
    cwd: own.directory,
  });
  let words = readOptions(job.options).production ? PRODUCTION_INSTALL[manager] : ["install"];
  // From version 2 on, Yarn has a command of its own for this.
  if (words === PRODUCTION_INSTALL.yarn && !(await runTool(spec("--version"))).startsWith("1."))
    words = ["workspaces", "focus", "--production"];
  await runTool({ ...spec(...words), output: job.output }, { code: "INSTALL_FAILED" });
}

/** Installs the version of Node that the project names, if any. Returns the prefix that runs a command on it. */
async function installNodeVersion(job: Job): Promise<string[]> {
  const file = findUpwards(job.programDirectory, [".nvmrc", ".node-version"]);
  if (!file) return [];
  const fnm = await requireExecutable(job, ["fnm"], "Install fnm, or leave out --use-language-version-tools.");
  await runTool({ ...tool(job, fnm, "install"), cwd: dirname(file), output: job.output }, { code: "INSTALL_FAILED" });
  return [fnm, "exec", `--using=${file}`, "--"];
}

/** The SDK reads its own files from disk, so Yarn has to lay packages out in node_modules. */
export async function fitToPackageManager(job: Job, runtime: Runtime): Promise<void> {
  const path = join(job.programDirectory, ".yarnrc.yml");
  const isNeeded =
    (await readJsonFile(join(job.programDirectory, "package.json"))) &&
    (await choosePackageManager(job, runtime)) === "yarn";
  if (isNeeded && !existsSync(path)) await writeFile(path, "nodeLinker: node-modules\n");
}
