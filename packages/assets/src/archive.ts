import type { Dirent } from "node:fs";
import { lstat, readdir, stat } from "node:fs/promises";
import { basename, posix } from "node:path";
import { type Archive, Asset, errnoOf } from "@purlin/model";
import { type AssetContext, describeLocation, locate, openAsset, openFile, unreadable } from "./content.js";
import { type ByteName, bytesOf, type Member, type PackedFormat, toByteName } from "./member.js";

const BOOKKEEPING_FOLDER = ".pulumi";

/** Tells the format from the file's name alone, as Pulumi does. */
export function packedFormat(location: string | URL): PackedFormat | undefined {
  const name = typeof location === "string" ? location : location.pathname;
  if (name.endsWith(".tar")) return "tar";
  if (/\.(tgz|tar\.gz)$/.test(name)) return "tgz";
  return /\.(zip|jar)$/.test(name) ? "zip" : undefined;
}

/** The files of an archive in Pulumi's order. A name may come more than once. */
export async function* membersOf({ source }: Archive, context: AssetContext): AsyncIterable<Member> {
  const location = locate(source, context);
  const format = location && packedFormat(location);
  if (location === undefined) yield* listedMembers(source.assets ?? {}, context);
  else if (format) yield* (await import("./unpack.js")).unpack(location, format, context);
  else if (typeof location === "string" && source.path) yield* directoryMembers(location);
  else throw notAnArchive(location);
}

async function* listedMembers(
  assets: Readonly<Record<string, Asset | Archive>>,
  context: AssetContext,
): AsyncIterable<Member> {
  const entries = Object.entries(assets).map(([key, value]) => ({ name: toByteName(key), value }));
  for (const { name, value } of entries.sort(byName)) {
    if (value instanceof Asset) {
      yield { name, content: await openAsset(value, context) };
      continue;
    }
    for await (const inner of membersOf(value, context)) yield { ...inner, name: posix.join(name, inner.name) };
  }
}

async function* directoryMembers(directory: string): AsyncIterable<Member> {
  const info = await stat(directory).catch((error: unknown) => {
    throw errnoOf(error) === "ENOENT" ? unreadable(`${directory} does not exist`) : error;
  });
  if (!info.isDirectory()) throw notAnArchive(directory);
  // Pulumi, and so every Go provider, leaves these out even when they are the archive's own root.
  if (basename(directory) === BOOKKEEPING_FOLDER || (await lstat(directory)).isSymbolicLink()) return;
  yield* walk(toByteName(directory), "");
}

async function* walk(root: ByteName, folder: ByteName): AsyncIterable<Member> {
  const entries: Dirent[] = await readdir(bytesOf(`${root}/${folder}`), { encoding: "latin1", withFileTypes: true });
  for (const entry of entries.filter(({ name }) => name !== BOOKKEEPING_FOLDER).sort(byName)) {
    const name = `${folder}${entry.name}`;
    const path = bytesOf(`${root}/${name}`);
    if (entry.isDirectory()) yield* walk(root, `${name}/`);
    else if (!(entry.isSymbolicLink() && (await isDirectory(path)))) yield { name, content: await openFile(path) };
  }
}

async function isDirectory(path: Buffer): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

function byName(a: { name: ByteName }, b: { name: ByteName }): number {
  return Number(a.name > b.name) - Number(a.name < b.name);
}

function notAnArchive(location: string | URL): Error {
  return unreadable(
    `${describeLocation(location)} is neither a directory nor a .tar, .tgz, .tar.gz, .zip or .jar file`,
  );
}
