import { promisify } from "node:util";
import { constants, gunzip, gzip, gzipSync } from "node:zlib";

/** Below this, handing the work to another thread takes longer than doing it. */
const SMALL_BYTES = 64 * 1024;
const FAST = { level: constants.Z_BEST_SPEED };

export async function pack(text: Buffer | string): Promise<Buffer> {
  return text.length < SMALL_BYTES ? gzipSync(text, FAST) : await promisify(gzip)(text, FAST);
}

export function unpack(data: Uint8Array): Promise<Buffer> {
  return promisify(gunzip)(data);
}
