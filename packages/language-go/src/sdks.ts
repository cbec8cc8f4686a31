import { existsSync } from "node:fs";
import { cp, readdir, readFile, rm } from "node:fs/promises";
import { dirname, join, posix, relative } from "node:path";
import { findUpwards, type Job, type LinkedSdk, type Sdks } from "@purlin/language-kit";
import { PurlinError } from "@purlin/model";
import { isInside, runTool } from "@purlin/plugin-kit";
import { go, moduleRoot } from "./go.js";

export const sdks: Sdks = { emitter: "go", adaptToRepository, pack, link };

async function moduleOf(folder: string): Promise<string | undefined> {
  const manifest = await readFile(join(folder, "go.mod"), "utf8").catch(() => "");
  return /^\uFEFF?\s*module\s+"?([^\s"]+)/m.exec(manifest)?.[1];
}

async function requireModule(folder: string): Promise<string> {
  const module = await moduleOf(folder);
  if (module) return module;
  throw new PurlinError("FILE_UNREADABLE", `${folder} has no go.mod`, { hint: "Name the folder of a generated SDK." });
}

/** A provider's repository may have the module above the SDK, and one of the SDK's own would hide its packages. */
async function adaptToRepository(directory: string): Promise<void> {
  const above = findUpwards(dirname(directory), ["go.mod"]);
  const outer = above && (await moduleOf(dirname(above)));
  if (outer && `${await moduleOf(directory)}/`.startsWith(`${outer}/`)) await rm(join(directory, "go.mod"));
}

/** Go has no archives: what a `replace` line takes is a folder. */
async function pack({ programDirectory }: Job, destination: string): Promise<string> {
  const target = join(destination, (await requireModule(programDirectory)).replace(/[^\w.-]|^\./g, "_"));
  if (isInside(target, programDirectory))
    throw new PurlinError("USAGE", "an SDK cannot be packed into its own folder", { hint: "Run this in another one." });
  await rm(target, { recursive: true, force: true });
  await cp(programDirectory, target, { recursive: true });
  return target;
}

async function link(job: Job, linked: readonly LinkedSdk[]): Promise<string[]> {
  const root = moduleRoot(job);
  const imports = [];
  for (const { path } of linked) {
    const module = await requireModule(path);
    const local = relative(root, path).replace(/^(?!\.\.\/)/, "./");
    await runTool(await go(job, "mod", "edit", `-replace=${module}=${local}`));
    const folder = ["", ...(await readdir(path))].find((entry) => existsSync(join(path, entry, "pulumi-plugin.json")));
    imports.push(`import "${posix.join(module, folder ?? "")}"`);
  }
  return imports;
}
