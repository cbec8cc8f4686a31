// What every kind of server gives: the versions of a provider, and their archives.
import { PurlinError } from "@purlin/model";
import type { Checksums } from "../parameters.js";
import { TARGET } from "./address.js";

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

export function noBuild(version: string, platforms: readonly string[]): PurlinError {
  const others = platforms.length > 0 ? `, only for ${platforms.join(", ")}` : "";
  return new PurlinError("PLUGIN_DOWNLOAD_FAILED", `version ${version} has no build for ${TARGET}${others}`, {
    hint: "Choose another version, or build it and name the executable by its path.",
  });
}
