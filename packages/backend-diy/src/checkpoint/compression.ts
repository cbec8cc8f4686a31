import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createGzip, gunzip, gzip } from "node:zlib";

export const SUFFIXES = ["", ".gz", ".zst"] as const;
export type Suffix = (typeof SUFFIXES)[number];

/** The most that Node reads or hashes in one call. */
const MAX_STATE_BYTES = 2 ** 31 - 1;
/** For zstd data that does not state its size. */
const MAX_GUESSED_BYTES = 1024 ** 3;

let zstd: Promise<typeof import("@bokuweb/zstd-wasm")> | undefined;

/** Node has zstd only from version 22. */
function loadZstd(): NonNullable<typeof zstd> {
  return (zstd ??= import("@bokuweb/zstd-wasm").then(async (library) => (await library.init(), library)));
}

export async function compress(data: Buffer, suffix: Suffix): Promise<Buffer> {
  if (suffix === ".zst") return Buffer.from((await loadZstd()).compress(data));
  return suffix === ".gz" ? promisify(gzip)(data, { level: 1 }) : data;
}

/** Compresses text as it is produced, so that it is never in memory as a whole. */
export function gzipPieces(pieces: Iterable<string>): Promise<Buffer> {
  return pipeline(pieces, createGzip({ level: 1 }), buffer);
}

/** Detects the compression from the content and not the name, because an HTTP client may have unpacked it already. */
export function compressionOf(data: Buffer): Suffix {
  const magic = data.subarray(0, 4).toString("hex");
  if (magic.startsWith("1f8b")) return ".gz";
  return magic === "28b52ffd" ? ".zst" : "";
}

export async function decompress(data: Buffer): Promise<Buffer> {
  const suffix = compressionOf(data);
  if (suffix === ".gz") return promisify(gunzip)(data, { maxOutputLength: MAX_STATE_BYTES });
  if (suffix === "") return data;
  return Buffer.from(
    (await loadZstd()).decompress(data, { defaultHeapSize: Math.min(data.length * 1000, MAX_GUESSED_BYTES) }),
  );
}
