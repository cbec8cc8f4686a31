// Tells `convert` where each declaration comes from, so that its errors name the configuration and not the PCL.
import { posix } from "node:path";
import type { Module } from "@purlin/terraform-config";
import type { Configuration, Converted } from "./blocks/context.js";

export const ORIGINS_FILE = ".purlin-origins.json";

/** Returns, for each PCL file, the place of each of its top-level items. Null stands for an item that was added. */
export function originsOf(configuration: Configuration, converted: ReadonlyMap<Module, Converted>): object {
  const entries = [...converted].flatMap(([module, { origins }]) =>
    [...origins].map(([name, ranges]): [string, unknown] => [
      posix.join(configuration.folderOf(module), name),
      ranges.map(({ file, start }) => (file.name ? { file: file.name, ...file.position(start) } : null)),
    ]),
  );
  return Object.fromEntries(entries);
}
