import { join } from "node:path";
import { isJsonObject, isList, isPurlinError, PurlinError } from "@purlin/model";
import { withoutCredentials } from "../pinning.js";
import type { PluginRequest } from "../request.js";
import { getFile, getJson, type Link } from "./http.js";
import { archiveName, type Source, type SourceContext } from "./source.js";

const PUBLIC_GITHUB = "api.github.com";
const PULUMI_RELEASES = "https://get.pulumi.com/releases/plugins";

type Locate = (version: string, platform: string) => Link | Promise<Link>;

/** Tries each location in turn. */
function downloadFrom(context: SourceContext, ...locations: readonly Locate[]): Source["download"] {
  return async (version, platform, scratch) => {
    const path = join(scratch, "download");
    const failures: string[] = [];
    for (const locate of locations) {
      try {
        const checksum = await getFile(await locate(version, platform), path, context, context.onBytes);
        return { path, checksum, layout: "archive" };
      } catch (error) {
        if (!isPurlinError(error, "PLUGIN_DOWNLOAD_FAILED")) throw error;
        failures.push(error.message);
      }
    }
    throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", failures.join("; "));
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

/** Without a server, Pulumi's own releases. */
export function gitHubSource(server: string | undefined, request: PluginRequest, context: SourceContext): Source {
  const { kind, name } = request;
  const [host = "", owner, named, ...rest] = partsOf(server ?? `github://${PUBLIC_GITHUB}/pulumi`);
  if (!owner || rest.length > 0) throw invalid("github://<host>/<organization>[/<repository>]");
  const infix = kind === "tool" || (kind === "converter" && !["yaml", "hcl"].includes(name)) ? `${kind}-` : "";
  const repository = `${owner}/${named ?? `pulumi-${infix}${name}`}`;
  const { GITHUB_TOKEN: token } = context.env;
  const api = (url: string, accept = "application/json"): Link => ({
    url,
    // A release could name an asset anywhere, and the token is for this host alone.
    headers: { accept, ...(token && url.startsWith(`https://${host}/`) && { authorization: `token ${token}` }) },
  });
  const releases = `https://${host}/repos/${repository}/releases`;

  const direct: Locate = (version, platform) => ({
    url: `https://github.com/${repository}/releases/download/v${version}/${archiveName({ ...request, version }, platform)}`,
  });
  const listed: Locate = async (version, platform) => {
    const wanted = archiveName({ ...request, version }, platform);
    const release = await getJson(api(`${releases}/tags/v${version}`), context);
    const assets = isJsonObject(release) && isList(release.assets) ? release.assets.filter(isJsonObject) : [];
    const url = assets.find((asset) => asset.name === wanted)?.url;
    if (typeof url === "string") return api(url, "application/octet-stream");
    throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `the release v${version} of ${repository} has no ${wanted}`);
  };
  // The direct link does not count against the API's rate limit.
  const locations = [
    ...(host === PUBLIC_GITHUB ? [direct] : []),
    listed,
    ...(server ? [] : [onServer(PULUMI_RELEASES, request)]),
  ];
  return { latest: () => latestTag(api(`${releases}/latest`), context), download: downloadFrom(context, ...locations) };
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
    latest: () => latestTag(api("permalink/latest"), context),
    download: downloadFrom(context, (version, platform) =>
      api(`v${version}/downloads/${archiveName({ ...request, version }, platform)}`),
    ),
  };
}

async function latestTag(link: Link, context: SourceContext): Promise<string> {
  const release = await getJson(link, context);
  if (isJsonObject(release) && typeof release.tag_name === "string") return release.tag_name;
  throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${link.url} names no release`);
}

function partsOf(server: string): string[] {
  return server.split("/").slice(1).filter(Boolean);
}

function invalid(shape: string): PurlinError {
  return new PurlinError("PLUGIN_SOURCE_INVALID", `the plugin's source has to be like ${shape}`);
}
