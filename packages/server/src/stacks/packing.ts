import { promisify } from "node:util";
import { constants, gunzip, gzip, gzipSync } from "node:zlib";

/** Below this, handing the work to another thread takes longer than doing it. */
const SMALL_BYTES = 64 * 1024;
const LARGEST_CHUNK_BYTES = 4 * 1024 ** 2;
const FAST = { level: constants.Z_BEST_SPEED };

export async function pack(text: Buffer | string): Promise<Buffer> {
  return text.length < SMALL_BYTES ? gzipSync(text, FAST) : await promisify(gzip)(text, FAST);
}

export function unpack(data: Uint8Array): Promise<Buffer> {
  // Each chunk is a trip to another thread and back.
  return promisify(gunzip)(data, { chunkSize: Math.min(Math.max(data.length * 8, 16 * 1024), LARGEST_CHUNK_BYTES) });
}
