// The forms of a remote module's `source`.
import { PurlinError } from "@purlin/model";

/** Where a module's files are fetched from. `subfolder` is the module's place among them. */
export type Location = { readonly subfolder: string } & (
  | { readonly kind: "registry"; readonly host: string; readonly path: string }
  | { readonly kind: "git"; readonly url: string; readonly ref: string }
  | { readonly kind: "archive"; readonly url: string; readonly format: "zip" | "tar.gz" }
);

const DEFAULT_HOST = "registry.opentofu.org";
const REGISTRY = /^(?:([a-z\d][a-z\d.-]*(?::\d+)?)\/)?([a-z\d][\w-]*\/[a-z\d][\w-]*\/[a-z\d]+)$/i;
const HOSTED = /^((?:github\.com|bitbucket\.org)\/[\w.-]+\/[\w.-]+?)(?:\.git)?(?:\/(.+))?$/;
const SCP_LIKE = /^\w[\w.-]*@\w[\w.-]*:\S+$/;

/** Does not quote the source, which may have a password in it. */
function invalid(
  problem: string,
  hint = "A module comes from a folder, a registry, git, or a .zip or .tar.gz over HTTPS. For any other source, run `tofu init`.",
): never {
  throw new PurlinError("PLUGIN_SOURCE_INVALID", `the module's source ${problem}`, { hint });
}

export function parseSource(source: string): Location {
  const [, forced, address = "", written = "", query = ""] =
    /^(?:(\w+)::)?((?:\w+:\/\/\/?)?[^?]*?)(?:\/\/([^?]*))?(?:\?(.*))?$/s.exec(source) ?? [];
  const [, repository, inside] = HOSTED.exec(address) ?? [];
  const subfolder = [inside, written]
    .flatMap((part) => part?.split("/") ?? [])
    .filter((part) => part !== "" && part !== ".");
  if (subfolder.includes("..")) invalid("has a subfolder that leads out of its package", "Remove the `..`.");
  const common = { subfolder: subfolder.join("/") };
  const parameters = new URLSearchParams(query);
  if (forced === "git" || (!forced && (repository ?? SCP_LIKE.test(address)))) {
    const url = repository ? `https://${repository}.git` : address;
    const other = [...parameters.keys()].find((name) => name !== "ref" && name !== "depth");
    if (other)
      invalid(
        `has the parameter "${other}", which is not supported`,
        "Only `ref` and `depth` are. git's own settings give it its keys.",
      );
    if (!SCP_LIKE.test(url) && !/^(https?|ssh|git|file):\/\/\S+$/.test(url))
      invalid("is not the URL of a git repository");
    return { ...common, kind: "git", url, ref: parameters.get("ref") || "HEAD" };
  }
  const [, host = DEFAULT_HOST, path] = (!forced && !query && REGISTRY.exec(address)) || [];
  if (path) return { ...common, kind: "registry", host: host.toLowerCase(), path };
  const format = /(?:^|\.)(zip|tar\.gz|tgz)$/.exec(parameters.get("archive") ?? address)?.[1];
  if ((forced && forced !== "https") || !address.startsWith("https://") || !format)
    invalid("is of a kind that is not supported");
  if (parameters.has("checksum"))
    invalid(
      'has the parameter "checksum", which is not supported',
      "Remove it. The lock file has the module's checksum.",
    );
  const rest = query.split("&").filter((each) => each && !each.startsWith("archive="));
  return {
    ...common,
    kind: "archive",
    url: rest.length > 0 ? `${address}?${rest.join("&")}` : address,
    format: format === "zip" ? "zip" : "tar.gz",
  };
}

/** The name under which the lock file has a module's files. It has no password, and no query, which may be a token. */
export function packageNameOf(location: Location): string {
  if (location.kind === "registry")
    return `${location.host === "registry.terraform.io" ? DEFAULT_HOST : location.host}/${location.path}`;
  return location.url.replace(/^(https?:\/\/)[^/]*@/, "$1").replace(/\?.*/s, "");
}
