// Finds repeated byte sequences (LZ77). The limits and the hash are those of level 6 of Go's `compress/flate`, since
// they decide which matches are found.
const MIN_LENGTH = 4;
const MAX_LENGTH = 258;
const WINDOW = 32_768;
/** A match of the shortest length is used only up to this distance. */
const MAX_SHORT_MATCH_DISTANCE = 4096;
const MAX_CHAIN = 128;
/** A match of this length ends the search. */
const NICE_LENGTH = 128;
/** A match of this length is taken without trying for a longer one at the next byte. */
const MAX_LAZY_LENGTH = 16;

/** A match, or a literal byte, which has the length 1 and the distance 0. */
export interface Token {
  readonly at: number;
  readonly length: number;
  readonly distance: number;
}

/**
 * Returns the first byte that Go still holds while it looks for a match at a position. It holds two windows of the input,
 * and drops the older one shortly before it gets to their end, unless the input ends there too.
 */
function firstHeld(at: number, size: number): number {
  const needed = Math.min(at + MIN_LENGTH + MAX_LENGTH, size);
  return Math.max(0, Math.ceil(needed / WINDOW) - 2) * WINDOW;
}

export function tokensOf(bytes: Buffer): Token[] {
  const earlier = chainsOf(bytes);
  function bestAt(at: number): Token {
    const most = Math.min(MAX_LENGTH, bytes.length - at);
    const first = Math.max(at - WINDOW, firstHeld(at, bytes.length));
    let best: Token = { at, length: 1, distance: 0 };
    let from = earlier[at] ?? -1;
    for (let tried = 0; tried < MAX_CHAIN && from >= first; tried++) {
      let length = 0;
      while (length < most && bytes[from + length] === bytes[at + length]) length++;
      const isWorthIt = length > MIN_LENGTH || (length === MIN_LENGTH && at - from <= MAX_SHORT_MATCH_DISTANCE);
      if (isWorthIt && length > best.length) best = { at, length, distance: at - from };
      if (best.length >= Math.min(NICE_LENGTH, most)) break;
      from = earlier[from] ?? -1;
    }
    return best;
  }
  const tokens: Token[] = [];
  for (let token = bestAt(0); token.at < bytes.length;) {
    const next = token.length < MAX_LAZY_LENGTH ? bestAt(token.at + 1) : undefined;
    const prefersNext = next !== undefined && (token.length === 1 || next.length > token.length);
    tokens.push(prefersNext ? { at: token.at, length: 1, distance: 0 } : token);
    token = prefersNext ? next : bestAt(token.at + token.length);
  }
  return tokens;
}

/** Returns, for each position, the previous position whose four bytes have the same hash. */
function chainsOf(bytes: Buffer): Int32Array {
  const latest = new Int32Array(2 ** 17).fill(-1);
  const earlier = new Int32Array(bytes.length).fill(-1);
  for (let at = 0; at + MIN_LENGTH <= bytes.length; at++) {
    const hash = Math.imul(bytes.readUInt32BE(at), 0x1e35a7bd) >>> 15;
    earlier[at] = latest[hash] ?? -1;
    latest[hash] = at;
  }
  return earlier;
}
