// Packs the source of a policy pack, without its dependencies.
import { lstat, realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { PurlinError } from "@purlin/model";
import { type Environment, isInside, runTool } from "@purlin/plugin-kit";
import type { PluginProject } from "@purlin/workspace";
import walk from "ignore-walk";
import { pack } from "tar-fs";

/** Left out whatever the ignore files say: what is installed or generated, and what usually holds credentials. */
const LEFT_OUT = /(^|\/)(\.git|node_modules|__pycache__|\.npmrc|\.netrc|\.pypirc|\.env(\.[^/]*)?)(\/|$)/;

/** Returns a .tar.gz with the files under `package/`, which is where Pulumi looks for them. */
export async function archivePolicyPack(
  { file, runtime }: PluginProject,
  env: Environment,
  signal: AbortSignal | undefined,
): Promise<{ files: string[]; data: Buffer }> {
  const folder = dirname(file.path);
  const listed = runtime === "nodejs" ? await filesForNpm(folder, env, signal) : await filesForGit(folder);
  const files = [...new Set([basename(file.path), ...listed])].filter((path) => !LEFT_OUT.test(path)).sort();
  for (const path of files) await assertInside(folder, path);
  const entries = pack(folder, {
    entries: [...files],
    dereference: true,
    map: (header) => ({ ...header, name: `package/${header.name}`, uid: 0, gid: 0, mtime: new Date(0) }),
  });
  return { files, data: await pipeline(entries, createGzip(), buffer) };
}

/** As `npm publish` chooses them, after the package's own `prepack` script. */
async function filesForNpm(cwd: string, env: Environment, signal: AbortSignal | undefined): Promise<string[]> {
  const args = ["pack", "--dry-run", "--json", "--foreground-scripts=false", "--no-update-notifier"];
  const printed = await runTool({ label: "npm pack", command: "npm", args, cwd, env, signal });
  // Newer versions of npm give a map by package name instead of a list.
  const [packed] = Object.values(JSON.parse(printed) as Record<string, { files: { path: string }[] }>);
  return packed?.files.map(({ path }) => path) ?? [];
}

async function filesForGit(folder: string): Promise<string[]> {
  const files = await walk({ path: folder, ignoreFiles: [".gitignore"] });
  const virtualEnvironments = files
    .filter((path) => basename(path) === "pyvenv.cfg")
    .map((path) => `${dirname(path)}/`);
  return files.filter((path) => !virtualEnvironments.some((prefix) => path.startsWith(prefix)));
}

/** A link is packed as the file that it leads to, so it must not lead to anything else of the publisher's. */
async function assertInside(folder: string, path: string): Promise<void> {
  const target = await realpath(join(folder, path)).catch(() => undefined);
  if (target && isInside(target, await realpath(folder)) && (await lstat(target)).isFile()) return;
  throw new PurlinError("FILE_UNREADABLE", `${join(folder, path)} is not a file inside the policy pack`, {
    hint: "Copy what it links to into the pack, or list it in .gitignore.",
  });
}
