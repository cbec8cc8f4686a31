// The calls that reading and journalling make. Those of `fs/promises` cost more to load, and more each time.
import * as fs from "node:fs";
import { promisify } from "node:util";

export const fsync: typeof fs.fsync.__promisify__ = promisify(fs.fsync);
export const link: typeof fs.link.__promisify__ = promisify(fs.link);
export const open: typeof fs.open.__promisify__ = promisify(fs.open);
export const readdir: typeof fs.readdir.__promisify__ = promisify(fs.readdir);
export const stat: typeof fs.stat.__promisify__ = promisify(fs.stat);
export const unlink: typeof fs.unlink.__promisify__ = promisify(fs.unlink);
export const writeFile: typeof fs.writeFile.__promisify__ = promisify(fs.writeFile);

const read = promisify(fs.read);

/** Given a descriptor, `fs.readFile` takes a read that fails for the end of the file. */
export async function readAll(descriptor: number, size: number): Promise<Buffer> {
  const data = Buffer.allocUnsafe(size);
  let filled = 0;
  while (filled < size) {
    const { bytesRead } = await read(descriptor, data, filled, size - filled, filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return data.subarray(0, filled);
}
