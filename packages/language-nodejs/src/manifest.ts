import { readFile, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { errnoOf, isJsonObject, type JsonObject, messageOf, PurlinError } from "@purlin/model";

export interface Package {
  readonly directory: string;
  readonly manifest: JsonObject;
}

/** The package that a folder belongs to. */
export function nearestPackage(directory: string): Promise<Package | undefined> {
  return searchUpwards(directory, ".");
}

/** Where Node would find a dependency. Links are followed, as pnpm and workspaces need. */
export async function installedPackage(name: string, from: string): Promise<Package | undefined> {
  const found = await searchUpwards(from, join("node_modules", name));
  return found && { ...found, directory: await realpath(found.directory) };
}

async function searchUpwards(start: string, subfolder: string): Promise<Package | undefined> {
  for (let folder = start; ; folder = dirname(folder)) {
    const directory = join(folder, subfolder);
    const manifest = await readManifest(join(directory, "package.json"));
    if (manifest) return { directory, manifest };
    if (dirname(folder) === folder) return undefined;
  }
}

async function readManifest(path: string): Promise<JsonObject | undefined> {
  try {
    const manifest: unknown = JSON.parse((await readFile(path, "utf8")).replace(/^\uFEFF/, ""));
    return isJsonObject(manifest) ? manifest : {};
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw new PurlinError("MANIFEST_INVALID", `${path} cannot be read: ${messageOf(error)}`, {
      hint: "Correct the file.",
    });
  }
}
