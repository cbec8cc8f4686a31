// Texts for the tests of `base64gzip`. Their sizes and their repeats are near the limits of the compressor's window.
import { createHash } from "node:crypto";

const WINDOW = 32_768;

export function seededText(seed: number): string {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  function below(limit: number): number {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  }
  const size = (2 + below(3)) * WINDOW + [0, 1, below(300), -below(300), below(WINDOW)][below(5)]!;
  const letters = [2, 16, 64, 95][seed % 4]!;
  const distances = [() => WINDOW - below(280), () => WINDOW + 1 - below(3), () => 1 + below(WINDOW)];
  const bytes = Buffer.alloc(size);
  for (let at = 0; at < size;) {
    const distance = below(2) === 0 ? distances[below(3)]!() : Infinity;
    for (const end = Math.min(size, at + 1 + below(below(2) ? 20 : 400)); at < end; at++)
      bytes[at] = distance <= at ? bytes[at - distance]! : 32 + below(letters);
  }
  return bytes.toString();
}

/** As `sha1` of the result of `base64gzip`. */
export const digestOf = (compressed: Buffer) => createHash("sha1").update(compressed.toString("base64")).digest("hex");
