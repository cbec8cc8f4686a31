import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { readJsonFile } from "@purlin/language-kit";
import type { JsonObject } from "@purlin/model";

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
  return found && { ...found, directory: realpathSync.native(found.directory) };
}

export function nameAndVersion({ manifest: { name, version } }: Package): { name: string; version: string } {
  return { name: typeof name === "string" ? name : "", version: typeof version === "string" ? version : "" };
}

async function searchUpwards(start: string, subfolder: string): Promise<Package | undefined> {
  for (let folder = start; ; folder = dirname(folder)) {
    const directory = join(folder, subfolder);
    const manifest = await readJsonFile(join(directory, "package.json"));
    if (manifest) return { directory, manifest };
    if (dirname(folder) === folder) return undefined;
  }
}
