// The folder of one job.
import { chmod, mkdir, mkdtemp, readdir, realpath, rm, stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { isInside } from "@purlin/plugin-kit";
import { findProject, type Project } from "@purlin/workspace";

export interface JobFolder {
  readonly root: string;
  readonly clone: string;
  readonly home: string;
  readonly temporary: string;
  /** Has `purlin` and `pulumi`, for the run's own commands. */
  readonly bin: string;
}

/** Makes a folder whose name starts with `prefix`, and that only this user can enter. */
export async function createJobFolder(prefix: string, cli: string): Promise<JobFolder> {
  const root = await realpath(await mkdtemp(prefix));
  const at = (name: string): string => join(root, name);
  const parts = { clone: at("source"), home: at("home"), temporary: at("tmp"), bin: at("bin") };
  await Promise.all(Object.values(parts).map((path) => mkdir(path)));
  await Promise.all(["purlin", "pulumi"].map((name) => symlink(cli, join(parts.bin, name))));
  return { root, ...parts };
}

/** Also removes folders that are read-only, as Go leaves its modules. It follows no link. */
export async function removeFolder(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => makeWritable(path).then(remove));
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}

/** Returns the real path of a folder of the clone. Neither `..` nor a link may lead out of it. */
export async function folderInClone(clone: string, name = ""): Promise<string> {
  const path = await realpath(join(clone, name)).catch(() => undefined);
  if (path !== undefined && isInside(path, clone) && (await stat(path)).isDirectory()) return path;
  throw new PurlinError("PROJECT_NOT_FOUND", `${JSON.stringify(name)} is not a folder inside the repository`, {
    hint: "Name the project's folder, from the root of the repository.",
  });
}

/** The search for a project goes upwards, and a project of the runner's machine must not be taken for the run's. */
export async function projectInClone(clone: string, start: string): Promise<Project | undefined> {
  const project = await findProject(start);
  return project && isInside(project.directory, clone) ? project : undefined;
}
