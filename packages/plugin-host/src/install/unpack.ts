import { createReadStream } from "node:fs";
import { mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { isInside } from "@purlin/plugin-kit";
import { extract, type ExtractOptions } from "tar-fs";

/** The declarations of tar-fs lack the target of a link. */
interface Header {
  name: string;
  linkname?: string | null;
  type: string;
  size: number;
  mode: number;
}

export interface UnpackLimits {
  readonly bytes: number;
  readonly entries: number;
}

/** The largest providers unpack to about 1 GiB, and one that ships its node_modules has some 50,000 files. */
const LIMITS: UnpackLimits = { bytes: 8 * 1024 ** 3, entries: 500_000 };

/**
 * Unpacks a .tar.gz into a new folder, without the first `skippedLevels` folders of each name. Symbolic links are made
 * last, so no file is written through one. That also allows a link to a link, which tar-fs would refuse.
 */
export async function unpack(
  archive: string,
  root: string,
  skippedLevels: number,
  limits: UnpackLimits = LIMITS,
): Promise<void> {
  const links: [path: string, target: string][] = [];
  let bytes = 0;
  let count = 0;
  let isRefused = false;
  const check = (header: Header): void => {
    if ((bytes += header.size) > limits.bytes) throw new Error(`it unpacks to more than ${limits.bytes / 2 ** 20} MiB`);
    if (++count > limits.entries) throw new Error(`it has more than ${limits.entries} entries`);
    if (header.type === "contiguous-file") header.type = "file";
    if (!["file", "directory", "link", "symlink"].includes(header.type))
      throw new Error(`its entry ${JSON.stringify(header.name)} is not a file, a folder or a link`);
    header.name = relativeName(header.name, skippedLevels);
    header.mode = header.type === "directory" || header.mode & 0o111 ? 0o755 : 0o644;
    if (header.type === "link") header.linkname = relativeName(header.linkname ?? "", skippedLevels);
    if (header.type === "symlink") links.push([join(root, header.name), header.linkname ?? ""]);
  };
  const options: ExtractOptions & { chown: boolean; utimes: boolean } = {
    chown: false,
    utimes: false,
    map(header) {
      try {
        check(header);
      } catch (error) {
        // tar-fs does not catch what its callbacks throw.
        isRefused = true;
        entries.destroy(error as Error);
      }
      return header;
    },
    ignore: (_, header) => isRefused || header?.type === "symlink",
  };
  await mkdir(root);
  const entries = extract(root, options);
  await pipeline(createReadStream(archive), createGunzip(), entries);
  // All folders first: once a link is there, making a folder could follow it.
  for (const [path] of links) await mkdir(dirname(path), { recursive: true });
  for (const [path, target] of links) await symlink(target, path);
  await assertLinksStayInside(root);
}

function relativeName(name: string, skippedLevels: number): string {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (isAbsolute(name) || parts.includes(".."))
    throw new Error(`its entry ${JSON.stringify(name)} leads out of the plugin's folder`);
  return join(".", ...parts.slice(skippedLevels));
}

export async function assertLinksStayInside(root: string): Promise<void> {
  const realRoot = await realpath(root);
  for (const folders = [realRoot]; folders.length > 0;) {
    const folder = folders.pop() ?? "";
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (entry.isSymbolicLink() && !(await staysInside(path, realRoot)))
        throw new Error(`its link ${JSON.stringify(relative(realRoot, path))} leads out of the plugin's folder`);
    }
  }
}

async function staysInside(path: string, root: string): Promise<boolean> {
  const target = await readlink(path);
  if (isAbsolute(target)) return false;
  const resolved = await realpath(path).catch(() => undefined);
  // A dangling link cannot be resolved, so it is accepted only if its target has no `..`.
  return resolved === undefined ? !target.split("/").includes("..") : isInside(resolved, root);
}
