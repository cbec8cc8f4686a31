// Puts a folder back as it was, after a template could not be set up in it.
import { lstat, mkdir, readdir, readFile, readlink, rm, rmdir, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

const VERSION_CONTROL = [".git", ".hg", ".bzr"];
/** What Purlin, the language hosts and their package managers write beside a template's files. */
const GENERATED = [
  /^(Pulumi\..+\.(yaml|yml|json)|purlin-lock\.json|sdks|.+\.package\.pp)$/,
  /^(node_modules|package\.json|package-lock\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?)$/,
  /^(\.?venv|pyproject\.toml|requirements\.txt|(uv|poetry)\.lock|go\.(mod|sum)|target|obj)$/,
];

export async function isEmptyFolder(directory: string): Promise<boolean> {
  return (await namesIn(directory)).every((name) => VERSION_CONTROL.includes(name));
}

export class FolderSnapshot {
  /** How to put back each path that was there. */
  readonly #kept = new Map<string, () => Promise<void>>();
  readonly #newFiles = new Set<string>();
  readonly #newFolders = new Set<string>();

  private constructor(
    readonly directory: string,
    readonly names: readonly string[],
    readonly wasEmpty: boolean,
  ) {}

  static async take(directory: string): Promise<FolderSnapshot> {
    const snapshot = new FolderSnapshot(directory, await namesIn(directory), await isEmptyFolder(directory));
    for (const name of snapshot.names.filter(isGenerated)) await snapshot.keep(join(directory, name));
    return snapshot;
  }

  /** Notes what is at a path, before a file is written there. */
  async keep(path: string): Promise<void> {
    if (this.#kept.has(path) || this.#newFiles.has(path)) return;
    const found = await lstat(path).catch(ignoreMissing);
    if (found?.isSymbolicLink()) {
      const target = await readlink(path);
      this.#kept.set(path, () => symlink(target, path));
    } else if (found?.isFile()) {
      const content = await readFile(path).catch(unreadable);
      this.#kept.set(path, () => writeFile(path, content, { mode: found.mode }));
    } else if (!found) {
      this.#newFiles.add(path);
      for (let up = dirname(path); !(await lstat(up).catch(ignoreMissing)); up = dirname(up)) this.#newFolders.add(up);
    }
  }

  /** In a folder that had files, a new one may be the user's own, so only what a set-up is known to write is removed. */
  async restore(): Promise<void> {
    const added = (await namesIn(this.directory)).filter(
      (name) => !this.names.includes(name) && !VERSION_CONTROL.includes(name) && (this.wasEmpty || isGenerated(name)),
    );
    for (const name of added) await rm(join(this.directory, name), { recursive: true, force: true });
    for (const path of this.#newFiles) await rm(path, { force: true }).catch(ignoreMissing);
    for (const path of [...this.#newFolders].sort().reverse()) await rmdir(path).catch(() => undefined);
    for (const [path, putBack] of this.#kept) {
      await mkdir(dirname(path), { recursive: true });
      await rm(path, { force: true });
      await putBack();
    }
  }
}

function isGenerated(name: string): boolean {
  return GENERATED.some((pattern) => pattern.test(name));
}

/** Only a folder that is missing has no names. One that cannot be read must not pass for empty. */
async function namesIn(directory: string): Promise<string[]> {
  return (await readdir(directory).catch(ignoreMissing)) ?? [];
}

function ignoreMissing(error: unknown): undefined {
  if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
  return unreadable(error);
}

function unreadable(error: unknown): never {
  throw new PurlinError("FILE_UNREADABLE", `the folder cannot be read: ${messageOf(error)}`);
}
