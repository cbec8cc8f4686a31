// Copies the other files that a configuration may read, such as templates, scripts and keys.
import { constants, existsSync } from "node:fs";
import { copyFile, cp, mkdir, open, readdir, realpath, stat, symlink } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { NOWHERE } from "@purlin/hcl";
import { errnoOf } from "@purlin/model";
import { isConfigurationFile, type Module } from "@purlin/terraform-config";
import type { KeptModule } from "./kept-modules.js";
import type { Reporter } from "./reporter.js";

/** Terraform's own files, many of which hold secrets in plain text, and the folders of git and npm. */
const LEFT_OUT =
  /^(\.terraform.*|\.git|node_modules|terraform\.tfstate\.d|tfplan)$|\.(tfstate(\..*)?|tfvars(\.json)?|tfplan)$/;
const PROJECT_FILE = /^Pulumi(\..*)?\.ya?ml$/;
/** PCL source, and the folders that are generated or installed in the new project. */
const RESERVED_PATH = /\.pp$|^(sdks|venv)$/;
/** The start of a state, of the output of `show -json`, or of a saved plan, which is a zip file. */
const STATE_OR_PLAN = /^\s*\{\s*"(format_)?version":[^,]+,\s*"terraform_version"|^PK.{28}tfplan/s;

export interface CopyOptions {
  readonly source: string;
  readonly target: string;
  /** Where the project will be, which may be inside the source. */
  readonly project: string;
  /** Those that are converted. */
  readonly modules: readonly Module[];
  readonly kept: readonly KeptModule[];
}

/** Call this after the program has been written. A link stays a link, and a later write would go through it. */
export async function copyOtherFiles(options: CopyOptions, reporter: Reporter): Promise<void> {
  const { source, target, project, modules } = options;

  /** `isLinked` says that the folder was reached through a link, so its entries are linked and not copied. */
  async function copyFolder(folder: string, isLinked: boolean): Promise<void> {
    const entries = await readdir(join(source, folder), { withFileTypes: true });
    // Skip the result of an earlier conversion.
    if (folder !== "." && entries.some(({ name }) => PROJECT_FILE.test(name))) return;
    for (const entry of entries) {
      const { name } = entry;
      const path = join(folder, name);
      if (LEFT_OUT.test(name) || isConfigurationFile(name) || PROJECT_FILE.test(name)) continue;
      if (resolve(source, path) === resolve(project)) continue;
      if (RESERVED_PATH.test(path))
        reporter.warn(NOWHERE, `${path} was not copied, since it would be taken for a part of the program`);
      else
        await copyEntry(path, isLinked || entry.isSymbolicLink()).catch((error: unknown) =>
          reporter.warn(NOWHERE, `${path} was not copied (${errnoOf(error)})`),
        );
    }
  }

  async function copyEntry(path: string, isLinked: boolean): Promise<void> {
    const from = join(source, path);
    const to = join(target, path);
    const stats = await stat(from);
    // A linked folder in which the program has files too, such as `modules`, is merged entry by entry.
    if (stats.isDirectory() && (!isLinked || existsSync(to))) return copyFolder(path, isLinked);
    if (!isLinked && (!stats.isFile() || (await isStateOrPlan(from)))) return;
    await mkdir(join(to, ".."), { recursive: true });
    await (isLinked ? symlink(await realpath(from), to) : copyFile(from, to, constants.COPYFILE_EXCL));
  }

  await copyFolder(".", false);
  const installed = modules.map(({ folder }) => /^\.terraform\/modules\/[^/]+/.exec(folder)?.[0]);
  const whole = new Set(options.kept.flatMap(({ folders }) => folders));
  for (const folder of new Set(installed)) if (folder && !whole.has(folder)) await copyFolder(folder, false);
  // A package finds its module where `tofu init` has put it, so the new project need not fetch it again.
  for (const path of whole.size > 0 ? [...whole, ".terraform/modules/modules.json"] : [])
    await cp(join(source, path), join(target, path), {
      recursive: true,
      verbatimSymlinks: true,
      filter: (from) => basename(from) !== ".git",
    });
}

/** Users choose the names of these files, such as `plan.out`, so they are recognized by their content. */
async function isStateOrPlan(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256));
    return STATE_OR_PLAN.test(buffer.toString("latin1", 0, bytesRead));
  } finally {
    await file.close();
  }
}
