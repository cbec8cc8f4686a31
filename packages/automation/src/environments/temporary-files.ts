import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, PurlinError } from "@purlin/model";
import { withPrivateFolder } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import type { Workspace } from "../workspace.js";

/** Writes an environment's `files`, gives `work` their paths by the same keys, and removes them afterwards. */
export function withFiles<T>(
  { options }: Workspace,
  files: Readonly<Record<string, string>> = {},
  work: (paths: Environment) => Promise<T>,
): Promise<T> {
  const entries = Object.entries(files);
  if (entries.length === 0) return work({});
  return withPrivateFolder(options.env, async (folder) => {
    const written = entries.map(async ([variable, content], index) => {
      const path = join(folder, String(index));
      await writeFile(path, content, { mode: 0o600 }).catch((error: unknown) => {
        throw new PurlinError("FILE_UNWRITABLE", `the file for ${variable} cannot be written: ${messageOf(error)}`);
      });
      return [variable, path] as const;
    });
    return work(Object.fromEntries(await Promise.all(written)));
  });
}
