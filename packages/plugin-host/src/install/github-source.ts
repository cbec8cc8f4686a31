import { isJsonObject, isList, PurlinError } from "@purlin/model";
import type { PluginRequest } from "../request.js";
import { downloadArchive, downloadFrom, firstOf, invalid, latestTag, partsOf } from "./http-sources.js";
import { getJson, type Link } from "./http.js";
import { isRefusal } from "./refusal.js";
import { archiveName, type Source, type SourceContext } from "./source.js";

const PUBLIC_GITHUB = "api.github.com";

/** Returns the source with its repository, which follows from the plugin's name if only an organization is named. */
export function withRepository(server: string, { kind, name }: PluginRequest): string {
  const [host, owner, named, ...rest] = partsOf(server);
  if (!owner || rest.length > 0) throw invalid("github://<host>/<organization>[/<repository>]");
  const infix = kind === "tool" || (kind === "converter" && !["yaml", "hcl"].includes(name)) ? `${kind}-` : "";
  return `github://${host}/${owner}/${named ?? `pulumi-${infix}${name}`}`;
}

export function gitHubSource(server: string, request: PluginRequest, context: SourceContext): Source {
  const [host = "", ...path] = partsOf(withRepository(server, request));
  const repository = path.join("/");
  const releases = `https://${host}/repos/${repository}/releases`;
  const api = new Api(host, context.env.GITHUB_TOKEN);
  const json = (link: Link): Promise<unknown> =>
    api.send(link.url, "application/json", (each) => getJson(each, context));

  const direct = downloadFrom(context, (version, platform) => ({
    url: `https://github.com/${repository}/releases/download/v${version}/${archiveName({ ...request, version }, platform)}`,
  }));
  const listed: Source["download"] = async (version, platform, scratch) => {
    const wanted = archiveName({ ...request, version }, platform);
    const release = await json({ url: `${releases}/tags/v${version}` });
    const assets = isJsonObject(release) && isList(release.assets) ? release.assets.filter(isJsonObject) : [];
    const url = assets.find((asset) => asset.name === wanted)?.url;
    if (typeof url !== "string")
      throw new PurlinError("PLUGIN_DOWNLOAD_FAILED", `the release v${version} of ${repository} has no ${wanted}`);
    return api.send(url, "application/octet-stream", (link) => downloadArchive(link, scratch, context));
  };
  return {
    latest: () => latestTag({ url: `${releases}/latest` }, json),
    // The direct link does not count against the API's rate limit.
    download: host === PUBLIC_GITHUB ? firstOf(direct, listed) : listed,
  };
}

/** Adds the token to requests, until it is refused: an expired or narrow token is refused for public releases too. */
class Api {
  readonly #host: string;
  #token: string | undefined;
  #refusal: number | undefined;

  constructor(host: string, token: string | undefined) {
    this.#host = host;
    this.#token = token;
  }

  async send<T>(url: string, accept: string, get: (link: Link) => Promise<T>): Promise<T> {
    // A release could name an asset anywhere, and the token is for this host alone.
    const token = url.startsWith(`https://${this.#host}/`) ? this.#token : undefined;
    try {
      return await get({ url, headers: { accept, ...(token && { authorization: `token ${token}` }) } });
    } catch (error) {
      if (!token || !isRefusal(error) || !error.isDenied) throw this.#explained(error);
      this.#token = undefined;
      this.#refusal = error.status;
      return this.send(url, accept, get);
    }
  }

  #explained(error: unknown): unknown {
    if (!isRefusal(error)) return error;
    const { code, message, hint } = error;
    if (this.#refusal)
      return new PurlinError(code, `${message} (without GITHUB_TOKEN, which got HTTP ${this.#refusal})`, {
        hint: "Set GITHUB_TOKEN to a token that has not expired, and that may read this repository.",
      });
    if (!error.isThrottled || this.#token) return error;
    return new PurlinError(code, message, { hint: `Set GITHUB_TOKEN, which raises the limit. ${hint}` });
  }
}
