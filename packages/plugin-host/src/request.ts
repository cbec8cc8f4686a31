import { mapValues, PurlinError } from "@purlin/model";
import validVersion from "semver/functions/valid.js";

export const PLUGIN_KINDS = ["resource", "language", "analyzer", "converter", "tool"] as const;
export type PluginKind = (typeof PLUGIN_KINDS)[number];

export interface PluginRequest {
  readonly kind: PluginKind;
  readonly name: string;
  /** Without one, the newest is taken. */
  readonly version?: string | undefined;
  /** Where to download it from. Without one, from Pulumi's releases. */
  readonly server?: string | undefined;
  /** Hex SHA-256 of the download, by platform. */
  readonly checksums?: Readonly<Record<string, string>> | undefined;
}

export type VersionedRequest = PluginRequest & { readonly version: string };

export const PLATFORMS: readonly string[] = ["darwin-amd64", "darwin-arm64", "linux-amd64", "linux-arm64"];
export const THIS_PLATFORM: string = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

const PLUGIN_NAME = /^[A-Za-z0-9][\w.-]*$/;

/** Checks that the name and version are safe in paths and URLs. Drops a leading `v`, and turns a commit into a version. */
export function checkRequest<R extends PluginRequest>(request: R): R {
  if (!PLUGIN_NAME.test(request.name)) {
    throw new PurlinError("PLUGIN_NAME_INVALID", `"${request.name}" cannot be the name of a plugin`, {
      hint: "A name has only letters, digits, dots, dashes and underscores.",
    });
  }
  if (!request.version) return request;
  const version = request.version.replace(/^v/, "").replace(/^[\da-f]{40}$/, "0.0.0-x$&");
  if (/^[\w.+-]+$/.test(version) && validVersion(version)) return { ...request, version };
  throw new PurlinError("INVALID_VERSION", `"${request.version}" is not a version of the plugin "${request.name}"`, {
    hint: "Write it like 1.2.3.",
  });
}

export function executableName({ kind, name }: PluginRequest): string {
  return `pulumi-${kind}-${name}`;
}

export function describePlugin({
  kind,
  name,
  version,
}: Pick<PluginRequest, "name" | "version"> & { kind: string }): string {
  return `the ${kind} plugin "${name}"${version ? ` ${version}` : ""}`;
}

/** Which of a plugin's checksums applies. */
export function checksumKey({ server = "" }: PluginRequest, platform: string = THIS_PLATFORM): string {
  return server.startsWith("git://") ? "commit" : server.startsWith("npm:") ? "any" : platform;
}

/** A repository is its host and two more parts, unless `.git` ends it elsewhere. The rest is a folder in it. */
export function splitRepository(address: string): { repository: string; subfolder: string } {
  const parts = address.split("/").filter(Boolean);
  if (parts.length < 2 || parts.some((part) => !/^[\w~][\w.~:-]*$/.test(part))) {
    throw new PurlinError("PLUGIN_SOURCE_INVALID", "a git source is a host and a path, such as example.com/team/repo");
  }
  const end = parts.findIndex((part) => part.endsWith(".git")) + 1 || 3;
  return { repository: parts.slice(0, end).join("/"), subfolder: parts.slice(end).join("/") };
}

/** Converts a provider's description, as language hosts and programs send it, into a request. */
export function providerRequest({
  name = "",
  version,
  server,
  checksums = {},
}: Pick<Partial<PluginRequest>, "name" | "version" | "server"> & {
  checksums?: Readonly<Record<string, Uint8Array>> | undefined;
}): PluginRequest {
  return {
    kind: "resource",
    name,
    version,
    server,
    checksums: mapValues(checksums, (digest) => Buffer.from(digest).toString("hex")),
  };
}
