// The calls that reading and journalling make. Those of `fs/promises` cost more to load, and more each time.
import * as fs from "node:fs";
import { promisify } from "node:util";

export const fsync: typeof fs.fsync.__promisify__ = promisify(fs.fsync);
export const link: typeof fs.link.__promisify__ = promisify(fs.link);
export const open: typeof fs.open.__promisify__ = promisify(fs.open);
export const readdir: typeof fs.readdir.__promisify__ = promisify(fs.readdir);
export const readFile: typeof fs.readFile.__promisify__ = promisify(fs.readFile);
export const stat: typeof fs.stat.__promisify__ = promisify(fs.stat);
export const unlink: typeof fs.unlink.__promisify__ = promisify(fs.unlink);
export const writeFile: typeof fs.writeFile.__promisify__ = promisify(fs.writeFile);
