import { createReadStream, createWriteStream } from "node:fs";
import { link, mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { pipeline as pipe } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { extract } from "tar-stream";

export interface UnpackLimits {
  readonly bytes: number;
  readonly entries: number;
}

/** The largest providers unpack to about 1 GiB, and one that ships its node_modules has some 50,000 files. */
const LIMITS: UnpackLimits = { bytes: 8 * 1024 ** 3, entries: 500_000 };

/** Unpacks a .tar.gz into a new folder. Links are made last, so no file is ever written through one. */
export async function unpack(
  archive: string,
  root: string,
  skippedLevels: number,
  limits: UnpackLimits = LIMITS,
): Promise<void> {
  const entries = extract();
  // A failure at any stage destroys `entries`, and so surfaces in the loop.
  pipe([createReadStream(archive), createGunzip(), entries], () => undefined);
  const inside = (name: string): string => {
    const parts = name.split("/").filter((part) => part !== "" && part !== ".");
    if (isAbsolute(name) || parts.includes(".."))
      throw new Error(`its entry ${JSON.stringify(name)} leads out of the plugin's folder`);
    return join(root, ...parts.slice(skippedLevels));
  };
  const links: [path: string, target: string][] = [];
  let bytes = 0;
  let count = 0;
  await mkdir(root);
  for await (const entry of entries) {
    const { name, type, size = 0, mode = 0, linkname } = entry.header;
    if ((bytes += size) > limits.bytes) throw new Error(`it unpacks to more than ${limits.bytes / 2 ** 20} MiB`);
    if (++count > limits.entries) throw new Error(`it has more than ${limits.entries} entries`);
    const path = inside(name);
    await mkdir(type === "directory" ? path : dirname(path), { recursive: true });
    if (type === "file" || type === "contiguous-file")
      await pipeline(entry, createWriteStream(path, { mode: mode & 0o111 ? 0o755 : 0o644 }));
    else if (type === "link") await link(inside(linkname ?? ""), path);
    else if (type === "symlink") links.push([path, linkname ?? ""]);
    else if (type !== "directory")
      throw new Error(`its entry ${JSON.stringify(name)} is not a file, a folder or a link`);
    entry.resume();
  }
  for (const [path, target] of links) await symlink(target, path);
  await assertLinksStayInside(root);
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
  // Where a link to nothing would lead cannot be checked, unless it only goes down.
  return resolved === undefined ? !target.split("/").includes("..") : (resolved + sep).startsWith(root + sep);
}
