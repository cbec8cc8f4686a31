import type { Content } from "./content.js";

export type PackedFormat = "tar" | "tgz" | "zip";

/** A name with one character per byte. Names sort and are cut by bytes, and on disk they need not be UTF-8. */
export type ByteName = string;

/** A file in an archive. Its content has to be read, or left alone, before the next member is asked for. */
export interface Member {
  readonly name: ByteName;
  readonly content: Content;
}

export function toByteName(text: string | Buffer): ByteName {
  return (typeof text === "string" ? Buffer.from(text) : text).toString("latin1");
}

export function bytesOf(name: ByteName): Buffer {
  return Buffer.from(name, "latin1");
}
