// What a lock file says about a request.
import { PurlinError } from "@purlin/model";
import type { LockedPlugin } from "@purlin/workspace";
import rcompare from "semver/functions/rcompare.js";
import { checkRequest, checksumKey, describePlugin, type PluginRequest } from "./request.js";

/** The entry of the same version or, for a request that names none, the newest entry. */
export function lockedEntry(request: PluginRequest, locked: readonly LockedPlugin[]): LockedPlugin | undefined {
  return locked
    .filter(({ kind, name }) => kind === request.kind && name === request.name)
    .map((entry) => ({ ...entry, version: checkRequest({ ...request, version: entry.version }).version }))
    .filter(({ version }) => !request.version || version === request.version)
    .sort((a, b) => rcompare(a.version, b.version))[0];
}

export function pinned(request: PluginRequest, entry: LockedPlugin | undefined): PluginRequest {
  if (!entry) return request;
  const server = request.server || entry.source;
  return { ...request, server, version: entry.version, checksums: { ...request.checksums, ...entry.checksums } };
}

export function assertFrozen(request: PluginRequest, entry: LockedPlugin | undefined): void {
  const key = checksumKey(request);
  const problem = !entry
    ? "is not in the lock file"
    : withoutCredentials(request.server ?? "") !== entry.source
      ? "comes from another source than the lock file names"
      : !entry.checksums[key] && `has no checksum for ${key} in the lock file`;
  if (!problem) return;
  throw new PurlinError("PLUGIN_NOT_LOCKED", `${describePlugin(request)} ${problem}, and --frozen allows no other`, {
    hint: "Run `purlin plugin lock`, and commit purlin-lock.json.",
  });
}

/** Removes a URL's user, password and query, any of which may hold a token, for messages and the lock file. */
export function withoutCredentials(url: string): string {
  return url.replace(/^([a-z+]+:\/\/)[^/]*@/i, "$1").replace(/\?.*/s, "");
}
