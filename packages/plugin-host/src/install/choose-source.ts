import { copyFile, mkdir, readdir, rename, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { PurlinError } from "@purlin/model";
import type { Environment } from "@purlin/plugin-kit";
import rcompare from "semver/functions/rcompare.js";
import validVersion from "semver/functions/valid.js";
import { withoutCredentials } from "../pinning.js";
import { executableName, type PluginRequest } from "../request.js";
import { cannotList, gitHubSource, gitLabSource, httpSource } from "./http-sources.js";
import { archiveName, checksumOf, type Source, type SourceContext } from "./source.js";
import { gitSource, npmSource } from "./tool-sources.js";

export function chooseSource(request: PluginRequest, context: SourceContext): Source {
  const { PURLIN_PLUGIN_MIRROR: mirror } = context.env;
  const server = overridden(request, context.env);
  // Our mirrors hold only archives. A repository is mirrored with git's own `url.<base>.insteadOf`.
  if (server?.startsWith("git://")) return gitSource(server, context);
  if (mirror) return mirrorSource(mirror, request, context);
  if (!server || server.startsWith("github://")) return gitHubSource(server, request, context);
  if (server.startsWith("gitlab://")) return gitLabSource(server, request, context);
  if (server.startsWith("npm:")) return npmSource(server, context);
  if (/^https?:\/\//.test(server)) return httpSource(server, request, context);
  throw new PurlinError("PLUGIN_SOURCE_INVALID", `"${withoutCredentials(server)}" is not a source of plugins`, {
    hint: "A source starts with https://, http://, github://, gitlab://, git:// or npm:.",
  });
}

/** The variable holds `pattern=url` pairs. In the URL, `$1` or `${name}` is a group of the pattern. */
function overridden({ name, server }: PluginRequest, env: Environment): string | undefined {
  const original = server || `github://api.github.com/pulumi/pulumi-${name}`;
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
  return server || undefined;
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
