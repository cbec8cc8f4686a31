import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

type Ranges = Readonly<Record<string, string>>;

export interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly private?: boolean;
  readonly license?: string;
  readonly engines?: Ranges;
  readonly files?: readonly string[];
  readonly exports: Readonly<Record<string, { readonly "@purlin/source"?: string; readonly types?: string }>>;
  readonly dependencies?: Ranges;
}

export interface Workspace {
  /** From the working directory, which is the repository's root. */
  readonly folder: string;
  readonly manifest: Manifest;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
}

export function publishedWorkspaces(): Workspace[] {
  return readdirSync("packages")
    .map((name) => join("packages", name))
    .filter((folder) => existsSync(join(folder, "package.json")))
    .map((folder) => ({ folder, manifest: readManifest(folder) }))
    .filter(({ manifest }) => !manifest.private);
}
