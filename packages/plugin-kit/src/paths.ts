import { isAbsolute, relative, sep } from "node:path";

/** Whether `path` is `folder` or lies under it. Links are not followed, so resolve them first where they matter. */
export function isInside(path: string, folder: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}
