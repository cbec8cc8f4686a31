import { isUtf8 } from "node:buffer";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, extname, join, relative } from "node:path";
import { errnoOf, messageOf, nodeSdkRange, PurlinError } from "@purlin/model";
import { type FolderSnapshot, isEmptyFolder } from "./snapshot.js";
import type { Template } from "./source.js";

export interface Placeholders {
  readonly name: string;
  readonly description: string;
}

const LEFT_OUT = /^(\.git|node_modules|venv|\.venv|__pycache__)$/;
const XML = /\.(xml|(cs|fs|vb)proj)$/;

export async function assertEmpty(directory: string): Promise<void> {
  if (await isEmptyFolder(directory)) return;
  throw new PurlinError("DIRECTORY_NOT_EMPTY", `${directory} is not empty`, {
    hint: "Name an empty folder with --dir, or add --force to write over its files.",
  });
}

/**
 * Copies a template, and returns the path of the new project file. Everything is read before anything is written. A
 * file that exists is an error, unless `force` is set. Then a symbolic link is replaced, and what it leads to stays.
 */
export async function copyTemplate(
  template: Template,
  directory: string,
  placeholders: Placeholders,
  { force, snapshot }: { force?: boolean | undefined; snapshot?: FolderSnapshot } = {},
): Promise<string> {
  try {
    const files = await Promise.all(
      (await filesUnder(template.folder)).map(async (path) => ({
        target: join(directory, targetOf(path, template, placeholders)),
        content: filled(await readFile(path), path, template, placeholders),
        mode: (await stat(path)).mode & 0o111 ? 0o777 : 0o666,
      })),
    );
    for (const { target, content, mode } of files) {
      await snapshot?.keep(target);
      await mkdir(dirname(target), { recursive: true });
      if (force) await rm(target, { force: true });
      await writeFile(target, content, { mode, flag: "wx" });
    }
  } catch (error) {
    if (error instanceof PurlinError || !errnoOf(error)) throw error;
    throw new PurlinError("FILE_UNWRITABLE", `the template cannot be copied: ${messageOf(error)}`);
  }
  return join(directory, basename(template.path));
}

function targetOf(path: string, { folder, isBuiltIn }: Template, { name }: Placeholders): string {
  const written = relative(folder, path);
  // npm leaves a .gitignore out of a package.
  return isBuiltIn && written === "gitignore" ? ".gitignore" : written.replaceAll("${PROJECT}", () => name);
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => !LEFT_OUT.test(name));
  const nested = entries.map(async (entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return filesUnder(path);
    if (entry.isFile()) return [path];
    // A link could bring any file of this machine into the project.
    throw new PurlinError("TEMPLATE_INVALID", `the template's ${entry.name} is not a file or a folder`, {
      hint: "Replace it with a file.",
    });
  });
  return (await Promise.all(nested)).flat();
}

/** Fills in the placeholders. The project file's description is left, because it is set afterwards as a YAML value. */
function filled(
  content: Buffer,
  path: string,
  template: Template,
  { name, description }: Placeholders,
): Buffer | string {
  if (!isUtf8(content)) return content;
  const values: Readonly<Record<string, string | undefined>> = {
    PROJECT: name,
    DESCRIPTION: path === template.path ? undefined : escaped(description, path),
    SDK_RANGE: template.isBuiltIn ? nodeSdkRange() : undefined,
  };
  return content
    .toString()
    .replace(/\$\{(PROJECT|DESCRIPTION|SDK_RANGE)\}/g, (whole, key: string) => values[key] ?? whole);
}

function escaped(text: string, path: string): string {
  if (XML.test(path)) return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return [".json", ".toml"].includes(extname(path)) ? JSON.stringify(text).slice(1, -1) : text;
}
