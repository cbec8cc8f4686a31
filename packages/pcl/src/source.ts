// Where the files of a program come from.
import { readdir, readFile, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

/** Returns the `.pp` files of a folder, by name. The root folder is "". */
export type ProgramSource = (folder: string) => Promise<ReadonlyMap<string, string>>;

const MAX_FILE_BYTES = 64 * 2 ** 20;

export function filesSource(files: Readonly<Record<string, string>>): ProgramSource {
  const all = Object.entries(files).map(([path, text]) => [posix.join(".", path), text] as const);
  return (folder) => {
    const own = all.filter(([path]) => posix.dirname(path) === (folder || "."));
    return Promise.resolve(new Map(own.map(([path, text]) => [posix.basename(path), text])));
  };
}

/** Reads a program from disk. Each folder is read once, so that every caller sees the same files. */
export function directorySource(root: string): ProgramSource {
  const folders = new Map<string, ReturnType<ProgramSource>>();
  return (folder) => {
    const files = folders.get(folder) ?? readFolder(join(root, folder));
    folders.set(folder, files);
    return files;
  };
}

async function readFolder(directory: string): Promise<ReadonlyMap<string, string>> {
  const files = new Map<string, string>();
  try {
    const names = await readdir(directory).catch((error: unknown) => {
      if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return [];
      throw error;
    });
    // Skip hidden files: editors create backups and lock files with the same extension.
    for (const name of names.filter((each) => each.endsWith(".pp") && !each.startsWith("."))) {
      const path = join(directory, name);
      const stats = await stat(path);
      if (stats.size > MAX_FILE_BYTES) throw new PurlinError("SOURCE_INVALID", `${path} is larger than 64 MB`);
      if (stats.isFile()) files.set(name, decodeSource(await readFile(path), path));
    }
  } catch (error) {
    if (isSystemError(error)) throw new PurlinError("FILE_UNREADABLE", `${directory}: ${messageOf(error)}`);
    throw error;
  }
  return files;
}

function isSystemError(error: unknown): boolean {
  return error instanceof Error && "syscall" in error;
}

/** Decodes UTF-8, or UTF-16 with a byte order mark. */
export function decodeSource(bytes: Buffer, path: string): string {
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new PurlinError("SOURCE_INVALID", `${path} is not valid ${encoding.toUpperCase()}`, {
      hint: "Save it as UTF-8.",
    });
  }
}
