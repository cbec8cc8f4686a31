import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Diagnostic } from "@purlin/hcl";
import { ConvertProgramRequest } from "@purlin/protocol/pulumi/converter";
import type { ModuleMapper } from "@purlin/terraform-config";
import { ORIGINS_FILE } from "../src/origins.js";
import { convertProgram } from "../src/program.js";
import { mapper } from "./cloud.js";

export type Files = Record<string, string>;

const folders: string[] = [];

export function removeFolders() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

/** Returns a new folder, with the files in its folder `source`. */
export function folderWith(files: Files) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "purlin-converter-")));
  folders.push(root);
  for (const name of ["source", "target"]) mkdirSync(join(root, name));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, "source", name)), { recursive: true });
    writeFileSync(join(root, "source", name), text);
  }
  return root;
}

/** Links are not followed, and not listed. */
export function filesIn(root: string, folder = ""): Files {
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return Object.entries(filesIn(root, path));
    return entry.isFile() ? [[path, readFileSync(join(root, path), "utf8")]] : [];
  });
  return Object.fromEntries(entries);
}

export function describeDiagnostic({ range: { file, start }, severity, message, hint }: Diagnostic) {
  return `${file.name && `${file.name}:${file.position(start).line}: `}${severity}: ${message}${hint ? ` (${hint})` : ""}`;
}

export async function convertIn(
  root: string,
  args: string[] = [],
  mappings = mapper,
  modules: ModuleMapper = async () => undefined,
) {
  const request = { sourceDirectory: join(root, "source"), targetDirectory: join(root, "target"), args };
  const diagnostics = await convertProgram(ConvertProgramRequest.create(request), mappings, modules);
  const { [ORIGINS_FILE]: _, ...files } = filesIn(request.targetDirectory);
  return { files, messages: diagnostics.map(describeDiagnostic) };
}

export const convert = (files: Files, args: string[] = []) => convertIn(folderWith(files), args);

/** A fixture holds several files, each under a line `-- path --`. */
export function readFixture(name: string): Files {
  const [, ...parts] = readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), "utf8").split(/^-- (.+) --\n/m);
  return Object.fromEntries(parts.flatMap((part, at) => (at % 2 === 0 ? [[part, parts[at + 1]]] : [])));
}
