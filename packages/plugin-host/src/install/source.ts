import { createHash } from "node:crypto";
import { open } from "node:fs/promises";
import { executableName, type VersionedRequest } from "../request.js";
import type { HttpContext } from "./http.js";

export interface SourceContext extends HttpContext {
  /** Where npm and git look for their settings. */
  readonly cwd: string;
  readonly onBytes: (received: number, total: number) => void;
}

/** An archive, or a folder that needs no unpacking. */
export interface Download {
  readonly path: string;
  readonly layout: "archive" | "npm" | "folder";
  readonly checksum: string;
}

/** Where the versions of one plugin come from. */
export interface Source {
  latest(): Promise<string>;
  /** Leaves the download in the empty folder `scratch`. */
  download(version: string, platform: string, scratch: string): Promise<Download>;
}

/** What a release is called on a server or in a mirror. */
export function archiveName(request: VersionedRequest, platform: string): string {
  const base = `${executableName(request)}-v${request.version}`;
  return request.server?.startsWith("npm:") ? `${base}.tgz` : `${base}-${platform}.tar.gz`;
}

export async function checksumOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  const file = await open(path);
  try {
    // A provider can have a gigabyte. A stream would allocate new memory for each part of it.
    const buffer = Buffer.allocUnsafe(Math.min((await file.stat()).size + 1, 2 ** 20));
    for (;;) {
      const { bytesRead } = await file.read(buffer, 0, buffer.length);
      if (bytesRead === 0) return hash.digest("hex");
      hash.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}
