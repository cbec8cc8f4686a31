// The files that a configuration may read: templates, scripts, keys.
import { cp, mkdir, readdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { NOWHERE } from "@purlin/hcl";
import { errnoOf } from "@purlin/model";
import { isConfigurationFile } from "./load/files.js";
import type { Module } from "./load/modules.js";
import type { Reporter } from "./reporter.js";

/** Terraform's own, much of which holds secrets in plain text, and what a tool can make again. */
const LEFT_OUT =
  /^(\.terraform.*|\.git|\.gitignore|node_modules|terraform\.tfstate\.d|tfplan)$|\.(tfstate(\..*)?|tfvars(\.json)?|tfplan|pp)$/;
const PROJECT_FILE = /^Pulumi(\..*)?\.ya?ml$/;

export interface Places {
  readonly source: string;
  readonly target: string;
  /** Where the project will be, which may be inside the source. */
  readonly project: string;
  readonly modules: readonly Module[];
  /** The paths of the files that are about to be written into `target`. */
  readonly generated: readonly string[];
}

export async function copyOtherFiles(
  { source, target, project, modules, generated }: Places,
  reporter: Reporter,
): Promise<void> {
  async function copy(folder: string): Promise<void> {
    const entries = await readdir(join(source, folder), { withFileTypes: true });
    // An earlier conversion.
    if (folder !== "." && entries.some(({ name }) => PROJECT_FILE.test(name))) return;
    for (const entry of entries) {
      const { name } = entry;
      const from = resolve(source, folder, name);
      if (LEFT_OUT.test(name) || isConfigurationFile(name) || PROJECT_FILE.test(name) || from === resolve(project))
        continue;
      try {
        // A link that is copied as a link would lead the generated files into the user's own folder.
        const path = join(folder, name);
        if (entry.isDirectory() || generated.some((file) => file.startsWith(`${path}/`))) await copy(path);
        else if (entry.isFile() || entry.isSymbolicLink()) {
          await mkdir(join(target, folder), { recursive: true });
          await cp(from, join(target, folder, name));
        }
      } catch (error) {
        reporter.warn(NOWHERE, `${relative(source, from)} was not copied (${errnoOf(error)})`);
      }
    }
  }
  await copy(".");
  const installed = modules.map(({ folder }) => /^\.terraform\/modules\/[^/]+/.exec(folder)?.[0]);
  for (const folder of new Set(installed)) if (folder) await copy(folder);
}
