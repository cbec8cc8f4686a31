import { copyFile, mkdir, readdir, rename, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import rcompare from "semver/functions/rcompare.js";
import validVersion from "semver/functions/valid.js";
import { knownServer } from "../known-plugins.js";
import { withoutCredentials } from "../pinning.js";
import { executableName, type PluginRequest } from "../request.js";
import { gitHubSource, withRepository } from "./github-source.js";
import { cannotList, firstOf, gitLabSource, httpSource } from "./http-sources.js";
import { archiveName, checksumOf, type Source, type SourceContext } from "./source.js";
import { gitSource, npmSource } from "./tool-sources.js";

const PULUMI_GITHUB = "github://api.github.com/pulumi";
const PULUMI_RELEASES = "https://get.pulumi.com/releases/plugins";

export function chooseSource(request: PluginRequest, context: SourceContext): Source {
  const { env } = context;
  const named = request.server || knownServer(request);
  const original = named ?? PULUMI_GITHUB;
  const override = overrideOf(original.startsWith("github://") ? withRepository(original, request) : original, env);
  const server = override ?? original;
  // Our mirrors hold only archives. A repository is mirrored with git's own `url.<base>.insteadOf`.
  if (env.PURLIN_PLUGIN_MIRROR && !server.startsWith("git://"))
    return mirrorSource(env.PURLIN_PLUGIN_MIRROR, request, context);
  const source = sourceAt(server, request, context);
  if (named || override) return source;
  const fallback = sourceAt(overrideOf(PULUMI_RELEASES, env) ?? PULUMI_RELEASES, request, context);
  return {
    ...source,
    download: firstOf(
      (...args) => source.download(...args),
      (...args) => fallback.download(...args),
    ),
  };
}

function sourceAt(server: string, request: PluginRequest, context: SourceContext): Source {
  if (server.startsWith("git://")) return gitSource(server, context);
  if (server.startsWith("github://")) return gitHubSource(server, request, context);
  if (server.startsWith("gitlab://")) return gitLabSource(server, request, context);
  if (server.startsWith("npm:")) return npmSource(server, context);
  if (/^https?:\/\//.test(server)) return httpSource(server, request, context);
  throw new PurlinError("PLUGIN_SOURCE_INVALID", `"${withoutCredentials(server)}" is not a source of plugins`, {
    hint: "A source starts with https://, http://, github://, gitlab://, git:// or npm:.",
  });
}

/** The variable holds `pattern=url` pairs. In the URL, `$1` or `${name}` is a group of the pattern. */
function overrideOf(original: string, env: Environment): string | undefined {
  for (const pair of (env.PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES ?? "").split(",").filter(Boolean)) {
    const [, pattern, url] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
    const expression = pattern && compile(pattern);
    if (!expression || !url)
      throw new PurlinError(
        "PLUGIN_SOURCE_INVALID",
        "PULUMI_PLUGIN_DOWNLOAD_URL_OVERRIDES has to be like pattern=url,pattern=url",
      );
    const match = expression.exec(original);
    if (match)
      return url.replace(
        /\$(\d+)|\$\{(\w+)\}/g,
        (whole, index?: string, group?: string) =>
          (index ? match[Number(index)] : match.groups?.[group ?? ""]) ?? whole,
      );
  }
  return undefined;
}

function compile(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern.replaceAll("(?P<", "(?<"));
  } catch {
    return undefined;
  }
}

function mirrorSource(mirror: string, request: PluginRequest, context: SourceContext): Source {
  const source = /^https?:\/\//.test(mirror)
    ? httpSource(mirror, request, context)
    : folderSource(mirror.startsWith("file://") ? fileURLToPath(mirror) : resolve(context.cwd, mirror), request);
  const layout = request.server?.startsWith("npm:") ? "npm" : "archive";
  return { ...source, download: async (...args) => ({ ...(await source.download(...args)), layout }) };
}

function folderSource(folder: string, request: PluginRequest): Source {
  return {
    async latest() {
      const prefix = `${executableName(request)}-v`;
      const versions = (await readdir(folder).catch(() => []))
        .filter((file) => file.startsWith(prefix))
        .flatMap((file) => validVersion(file.slice(prefix.length).replace(/(-\w+-\w+\.tar\.gz|\.tgz)$/, "")) ?? []);
      return versions.sort(rcompare)[0] ?? cannotList(folder);
    },
    download: (version, platform, scratch) =>
      fileSource(join(folder, archiveName({ ...request, version }, platform))).download(version, platform, scratch),
  };
}

/** An archive, a plugin's folder, or its executable, which gets the name `executable`. */
export function fileSource(path: string, executable?: string): Source {
  return {
    latest: () => cannotList(path),
    async download(_version, _platform, scratch) {
      const stats = await stat(path).catch(() => undefined);
      if (!stats) throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${path} does not exist`);
      if (stats.isDirectory()) return { path, layout: "folder", checksum: "" };
      // So that the bytes that are unpacked are the bytes that were checked.
      const copy = join(scratch, "download");
      await copyFile(path, copy);
      const checksum = await checksumOf(copy);
      if (!executable || !(stats.mode & 0o111) || /\.(tar\.gz|tgz)$/.test(path))
        return { path: copy, layout: "archive", checksum };
      const folder = join(scratch, "folder");
      await mkdir(folder);
      await rename(copy, join(folder, executable));
      return { path: folder, layout: "folder", checksum };
    },
  };
}
