import { promisify } from "node:util";
import { constants, gunzip, gzip, gzipSync } from "node:zlib";

/** Below this, handing the work to another thread takes longer than doing it. */
const SMALL_CHARACTERS = 64 * 1024;
const FAST = { level: constants.Z_BEST_SPEED };

export async function pack(text: string): Promise<Buffer> {
  return text.length < SMALL_CHARACTERS ? gzipSync(text, FAST) : await promisify(gzip)(text, FAST);
}

export async function unpack(data: Uint8Array): Promise<string> {
  return (await promisify(gunzip)(data)).toString();
}
