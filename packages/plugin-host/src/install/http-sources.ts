import { join } from "node:path";
import { isJsonObject, isPurlinError, PurlinError } from "@purlin/model";
import { withoutCredentials } from "../pinning.js";
import type { PluginRequest } from "../request.js";
import { getFile, getJson, type Link } from "./http.js";
import { archiveName, type Download, type Source, type SourceContext } from "./source.js";

type Locate = (version: string, platform: string) => Link;

export function downloadFrom(context: SourceContext, locate: Locate): Source["download"] {
  return (version, platform, scratch) => downloadArchive(locate(version, platform), scratch, context);
}

export async function downloadArchive(link: Link, scratch: string, context: SourceContext): Promise<Download> {
  const path = join(scratch, "download");
  return { path, checksum: await getFile(link, path, context, context.onBytes), layout: "archive" };
}

/** Tries each way in turn. The next step is that of the first failure that has one of its own. */
export function firstOf(...ways: readonly Source["download"][]): Source["download"] {
  return async (...args) => {
    const failures: PurlinError[] = [];
    for (const download of ways) {
      try {
        return await download(...args);
      } catch (error) {
        if (!isPurlinError(error, "PLUGIN_DOWNLOAD_FAILED")) throw error;
        failures.push(error);
      }
    }
    const general = new PurlinError("PLUGIN_DOWNLOAD_FAILED", "").hint;
    throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", failures.map(({ message }) => message).join("; "), {
      hint: failures.find(({ hint }) => hint !== general)?.hint,
    });
  };
}

function onServer(server: string, request: PluginRequest): Locate {
  return (version, platform) => {
    const [OS = "", ARCH = ""] = platform.split("-");
    const values: Record<string, string> = { NAME: request.name, VERSION: version, OS, ARCH };
    const expanded = server.replace(/\$\{(NAME|VERSION|OS|ARCH)\}/g, (_, name: string) =>
      encodeURIComponent(values[name] ?? ""),
    );
    const [base = "", ...query] = expanded.split("?");
    const file = encodeURIComponent(archiveName({ ...request, version }, platform));
    return { url: [`${base.replace(/\/+$/, "")}/${file}`, ...query].join("?") };
  };
}

export function httpSource(server: string, request: PluginRequest, context: SourceContext): Source {
  return { latest: () => cannotList(server), download: downloadFrom(context, onServer(server, request)) };
}

export function cannotList(server: string): never {
  throw new PurlinError(
    "PLUGIN_VERSION_REQUIRED",
    `${withoutCredentials(server)} cannot say which version is the newest`,
    {
      hint: "Name the version.",
    },
  );
}

export function gitLabSource(server: string, request: PluginRequest, context: SourceContext): Source {
  const [host, project, ...rest] = partsOf(server);
  if (!project || rest.length > 0) throw invalid("gitlab://<host>/<project>");
  const { GITLAB_TOKEN: token } = context.env;
  const api = (path: string): Link => ({
    url: `https://${host}/api/v4/projects/${project}/releases/${path}`,
    headers: token ? { authorization: `Bearer ${token}` } : {},
  });
  return {
    latest: () => latestTag(api("permalink/latest"), (link) => getJson(link, context)),
    download: downloadFrom(context, (version, platform) =>
      api(`v${version}/downloads/${archiveName({ ...request, version }, platform)}`),
    ),
  };
}

export async function latestTag(link: Link, ask: (link: Link) => Promise<unknown>): Promise<string> {
  const release = await ask(link);
  if (isJsonObject(release) && typeof release.tag_name === "string") return release.tag_name;
  throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${link.url} names no release`);
}

export function partsOf(server: string): string[] {
  return server.split("/").slice(1).filter(Boolean);
}

export function invalid(shape: string): PurlinError {
  return new PurlinError("PLUGIN_SOURCE_INVALID", `the plugin's source has to be like ${shape}`);
}
