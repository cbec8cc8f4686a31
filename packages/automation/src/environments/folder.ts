// The environment `shop/dev` is the file `environments/shop/dev.yaml`, in the nearest such folder.
import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Name } from "@purlin/environments";
import { PurlinError } from "@purlin/model";
import type { Workspace } from "../workspace.js";

const FOLDER = "environments";
const EXTENSIONS = [".yaml", ".yml"];

export class Folder {
  private constructor(
    readonly path: string,
    readonly exists: boolean,
  ) {}

  /** Where there is none yet, it is the one to create: at the top of the git repository, or else in the project. */
  static near({ project, options }: Workspace): Folder {
    const start = project?.directory ?? options.cwd;
    const parents = [start];
    for (let folder = start; folder !== dirname(folder);) parents.push((folder = dirname(folder)));
    const found = parents.find((parent) => statSync(join(parent, FOLDER), { throwIfNoEntry: false })?.isDirectory());
    const top = found ?? parents.find((parent) => existsSync(join(parent, ".git"))) ?? start;
    return new Folder(join(top, FOLDER), found !== undefined);
  }

  newPath({ project, name }: Name): string {
    return join(this.path, project, `${name}.yaml`);
  }

  find({ project, name }: Pick<Name, "project" | "name">): string | undefined {
    const paths = EXTENSIONS.map((extension) => join(this.path, project, name + extension)).filter(existsSync);
    if (paths.length < 2) return paths[0];
    throw new PurlinError(
      "ENVIRONMENT_AMBIGUOUS",
      `${paths.join(" and ")} are both the environment ${project}/${name}`,
    );
  }

  /** Returns the path of each environment, by its name. */
  async list(): Promise<Map<string, string>> {
    const found = new Map<string, string>();
    for (const project of await readdir(this.path).catch(() => [])) {
      for (const file of await readdir(join(this.path, project)).catch(() => [])) {
        const name = /^([\w.-]+\/[\w.-]+)\.ya?ml$/.exec(`${project}/${file}`)?.[1];
        if (name !== undefined) found.set(name, join(this.path, project, file));
      }
    }
    return found;
  }
}
