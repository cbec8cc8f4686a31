// The protocols of a registry and of a network mirror.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { getOwn, isJsonObject, isList, type Json, PurlinError } from "@purlin/model";
import { THIS_PLATFORM, withoutCredentials } from "@purlin/plugin-host";
import type { Environment } from "@purlin/plugin-kit";
import { getFile, getJson, type Link } from "@purlin/plugin-host/download";
import type { Checksums } from "../parameters.js";
import { type Address, formatAddress, TARGET } from "./address.js";
import { assertChecksum } from "./checksums.js";
import type { Installation, Method } from "./installation.js";

export interface Archive {
  readonly path: string;
  /** The checksums of the archives, for each platform that the source lists. */
  readonly checksums: Checksums;
  /** Terraform's `h1:` digests. If there are any, the contents have to have one of them. */
  readonly contentHashes: readonly string[];
}

export interface Remote {
  readonly versions: readonly string[];
  download(version: string, scratch: string): Promise<Archive>;
}

const MAX_SUMS_BYTES = 1024 * 1024;
const SUMS_LINE = /^([\da-f]{64}) [ *]?(\S+_([a-z\d]+)_([a-z\d]+)\.zip)\r?$/gm;

export function openRemote(
  method: Method,
  address: Address,
  installation: Installation,
  env: Environment,
): Promise<Remote> {
  const server = new Server(installation, env);
  return method.kind === "direct" ? openRegistry(server, address) : openNetworkMirror(server, method.location, address);
}

async function openRegistry(server: Server, address: Address): Promise<Remote> {
  const discovery = secureUrl(`https://${address.host}/.well-known/terraform.json`);
  const service = at(await server.json(discovery, address.host), "providers.v1");
  if (typeof service !== "string") throw badReply(discovery, "it is not a provider registry");
  const base = secureUrl(`${address.namespace}/${address.type}/`, asFolder(secureUrl(service, discovery)));
  const listed = at(await server.json(new URL("versions", base), address.host), "versions");
  return {
    versions: (isList(listed) ? listed : []).map((entry) => at(entry, "version")).filter(isText),
    async download(version, scratch) {
      const url = new URL(`${version}/download/${TARGET.replace("_", "/")}`, base);
      const release = await server.json(url, address.host);
      const text = (key: string): string => {
        const value = at(release, key);
        if (isText(value)) return value;
        throw badReply(url, `its answer has no ${key}`);
      };
      const sumsPath = join(scratch, "sums");
      await server.file(secureUrl(text("shasums_url"), url), sumsPath);
      if ((await stat(sumsPath)).size > MAX_SUMS_BYTES) throw badReply(url, "its list of checksums is too large");
      const sums = [...(await readFile(sumsPath, "utf8")).matchAll(SUMS_LINE)];
      const path = join(scratch, "archive.zip");
      const actual = await server.file(secureUrl(text("download_url"), url), path);
      const what = `the archive of ${formatAddress(address)} ${version}`;
      assertChecksum(what, actual, text("shasum").toLowerCase(), "the registry");
      assertChecksum(
        what,
        actual,
        sums.find(([, , name]) => name === text("filename"))?.[1] ?? "none",
        "its list of checksums",
      );
      const others = sums.map(([, digest = "", , os, arch]) => [`${os}-${arch}.zip`, digest] as const);
      return {
        path,
        checksums: { ...Object.fromEntries(others), [`${THIS_PLATFORM}.zip`]: actual },
        contentHashes: [],
      };
    },
  };
}

async function openNetworkMirror(server: Server, location: string, address: Address): Promise<Remote> {
  const base = secureUrl(`./${formatAddress(address)}/`, asFolder(secureUrl(location)));
  const listed = at(await server.json(new URL("index.json", base), base.host), "versions");
  return {
    versions: isJsonObject(listed) ? Object.keys(listed) : [],
    async download(version, scratch) {
      const url = new URL(`${version}.json`, base);
      const archive = at(at(await server.json(url, base.host), "archives"), TARGET);
      const link = at(archive, "url");
      if (!isText(link)) throw badReply(url, `it has no archive for ${TARGET}`);
      const path = join(scratch, "archive.zip");
      const source = secureUrl(link, url);
      const actual = await server.file(source, path, source.host === base.host ? base.host : undefined);
      const given = at(archive, "hashes");
      const hashes = (isList(given) ? given : []).filter(isText);
      const zipped = hashes.filter((hash) => hash.startsWith("zh:")).map((hash) => hash.slice("zh:".length));
      if (zipped.length > 0 && !zipped.includes(actual))
        assertChecksum(
          `the archive of ${formatAddress(address)} ${version}`,
          actual,
          zipped.join(" or "),
          "the mirror",
        );
      const contentHashes = hashes.filter((hash) => hash.startsWith("h1:"));
      return { path, checksums: { [`${THIS_PLATFORM}.zip`]: actual }, contentHashes };
    },
  };
}

/** Makes requests. Each carries the token of the `host` that is passed, and none without one. */
class Server {
  constructor(
    readonly installation: Installation,
    readonly env: Environment,
  ) {}

  async json(url: URL, host: string): Promise<Json> {
    return (await getJson(await this.#link(url, host), this)) as Json;
  }

  async file(url: URL, path: string, host?: string): Promise<string> {
    return getFile(await this.#link(url, host), path, this, () => undefined);
  }

  async #link(url: URL, host: string | undefined): Promise<Link> {
    const token = host && (await this.installation.tokenFor(host));
    return { url: url.href, headers: token ? { authorization: `Bearer ${token}` } : {} };
  }
}

function secureUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol === "https:") return url;
  throw new PurlinError("PLUGIN_SOURCE_INVALID", `${withoutCredentials(text)} is not an https:// URL`, {
    hint: "Providers are only fetched over HTTPS.",
  });
}

function asFolder(url: URL): URL {
  return new URL(url.pathname.replace(/\/?$/, "/"), url);
}

function at(value: Json | undefined, key: string): Json | undefined {
  return isJsonObject(value) ? getOwn(value, key) : undefined;
}

function isText(value: Json | undefined): value is string {
  return typeof value === "string" && value !== "";
}

function badReply(url: URL, problem: string): PurlinError {
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `${withoutCredentials(url.href)}: ${problem}`);
}
