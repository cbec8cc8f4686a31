import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { readJsonFile } from "@purlin/language-kit";
import { isJsonObject, type Json, type JsonObject, messageOf, PurlinError } from "@purlin/model";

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
    const manifest = (await readJsonFile(join(directory, "package.json"))) ?? (await readYamlManifest(directory));
    if (manifest) return { directory, manifest };
    if (dirname(folder) === folder) return undefined;
  }
}

/** The package.yaml that pnpm takes in place of a package.json, if the folder has only that. */
export function yamlManifestPath(directory: string): string | undefined {
  const path = join(directory, "package.yaml");
  return existsSync(path) && !existsSync(join(directory, "package.json")) ? path : undefined;
}

async function readYamlManifest(directory: string): Promise<JsonObject | undefined> {
  const path = yamlManifestPath(directory);
  if (!path) return undefined;
  const [{ parse }, { readText }] = await Promise.all([import("yaml"), import("@purlin/workspace")]);
  const file = await readText(path);
  try {
    const value = parse(file?.text ?? "", { merge: true }) as Json;
    return isJsonObject(value) ? value : {};
  } catch (error) {
    throw new PurlinError("MANIFEST_INVALID", `${path} cannot be read: ${messageOf(error)}`, {
      hint: "Correct the file.",
    });
  }
}
