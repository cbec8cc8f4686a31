// Sources that the user's own git and npm read, with the logins, proxies and registries that those are set up with.
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { PurlinError } from "@purlin/model";
import { runTool } from "@purlin/plugin-kit";
import rcompare from "semver/functions/rcompare.js";
import validVersion from "semver/functions/valid.js";
import { splitRepository } from "../request.js";
import { checksumOf, type Source, type SourceContext } from "./source.js";

const NPM_NAME = /^(@[a-z\d~][\w.~-]*\/)?[a-z\d~][\w.~-]*$/;
/** git sets these for its hooks. With them, our commands would change the user's repository instead of a new one. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES)|(GRAFT|SHALLOW)_FILE)$/;

function tool(
  command: string,
  args: readonly string[],
  { cwd, env, signal }: Omit<SourceContext, "onBytes">,
): Promise<string> {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
  const spec = { label: command, command, args, cwd, signal, env: { ...kept, GIT_TERMINAL_PROMPT: "0" } };
  return runTool(spec, { code: "PLUGIN_DOWNLOAD_FAILED" });
}

/** Writes the files of one revision into `folder`, which must be new or empty, and returns its commit. */
export async function checkOut(
  url: string,
  revision: string,
  folder: string,
  context: Omit<SourceContext, "onBytes">,
): Promise<string> {
  await mkdir(folder, { recursive: true });
  if ((await readdir(folder)).length > 0) throw new PurlinError("FILE_UNWRITABLE", `${folder} is not empty`);
  await tool("git", ["init", "--quiet", "--", folder], context);
  const git = (...args: string[]): Promise<string> => tool("git", ["-C", folder, ...args], context);
  await git("fetch", "--quiet", "--depth=1", "--", url, revision);
  await git("checkout", "--quiet", "FETCH_HEAD");
  const commit = (await git("rev-parse", "HEAD")).trim();
  await rm(join(folder, ".git"), { recursive: true });
  return commit;
}

export function gitSource(server: string, context: SourceContext): Source {
  const url = `https://${splitRepository(server.slice("git://".length)).repository}`;
  return {
    async latest() {
      const refs = await tool("git", ["ls-remote", "--", url, "HEAD", "refs/tags/v*"], context);
      const versions = [...refs.matchAll(/refs\/tags\/v(.+)$/gm)].flatMap(([, tag]) => validVersion(tag) ?? []);
      const newest = versions.filter((version) => !version.includes("-")).sort(rcompare)[0];
      const latest = newest ?? /^(\w+)\tHEAD$/m.exec(refs)?.[1];
      if (latest) return latest;
      throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${url} has no commit`);
    },
    async download(version, _platform, scratch) {
      const path = join(scratch, "checkout");
      const revision = /^0\.0\.0-x([\da-f]{40})$/.exec(version)?.[1] ?? `refs/tags/v${version}`;
      return { path, layout: "folder", checksum: await checkOut(url, revision, path, context) };
    },
  };
}

export function npmSource(server: string, context: SourceContext): Source {
  const name = server.slice("npm:".length);
  if (!NPM_NAME.test(name))
    throw new PurlinError("PLUGIN_SOURCE_INVALID", `"${name}" is not the name of an npm package`);
  return {
    latest: async () => (await tool("npm", ["view", "--", name, "version"], context)).trim(),
    async download(version, _platform, scratch) {
      await tool(
        "npm",
        ["pack", "--ignore-scripts", "--pack-destination", scratch, "--", `${name}@${version}`],
        context,
      );
      const path = join(scratch, (await readdir(scratch))[0] ?? "");
      return { path, layout: "npm", checksum: await checksumOf(path) };
    },
  };
}
