import { sep } from "node:path";

/** Whether `path` is `folder` or lies under it. Both have to be resolved already. */
export function isInside(path: string, folder: string): boolean {
  return (path + sep).startsWith(folder + sep);
}
