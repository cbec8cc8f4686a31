// Finds what a text repeats, with the limits that decide which repetitions Terraform finds.
const SHORTEST = 4;
const LONGEST = 258;
const WINDOW = 32_768;
/** A match of the shortest length is worth its distance only up to here. */
const NEAR = 4096;
const MOST_CANDIDATES = 128;
/** One of this length ends the search. */
const LONG_ENOUGH = 128;
/** One of this length is taken without a look at the next byte. */
const CONVINCING = 16;

/** A byte as it is has the length 1 and the distance 0. */
export interface Token {
  readonly at: number;
  readonly length: number;
  readonly distance: number;
}

export function tokensOf(bytes: Buffer): Token[] {
  const earlier = chainsOf(bytes);
  function bestAt(at: number): Token {
    const most = Math.min(LONGEST, bytes.length - at);
    let best: Token = { at, length: 1, distance: 0 };
    let from = earlier[at] ?? -1;
    for (let tried = 0; tried < MOST_CANDIDATES && from >= Math.max(0, at - WINDOW); tried++) {
      let length = 0;
      while (length < most && bytes[from + length] === bytes[at + length]) length++;
      const isWorthIt = length > SHORTEST || (length === SHORTEST && at - from <= NEAR);
      if (isWorthIt && length > best.length) best = { at, length, distance: at - from };
      if (best.length >= Math.min(LONG_ENOUGH, most)) break;
      from = earlier[from] ?? -1;
    }
    return best;
  }
  const tokens: Token[] = [];
  for (let token = bestAt(0); token.at < bytes.length;) {
    const rival = token.length < CONVINCING ? bestAt(token.at + 1) : undefined;
    const yields = rival !== undefined && (token.length === 1 || rival.length > token.length);
    tokens.push(yields ? { at: token.at, length: 1, distance: 0 } : token);
    token = yields ? rival : bestAt(token.at + token.length);
  }
  return tokens;
}

/** For each place, the last one before it whose four bytes have the same hash. */
function chainsOf(bytes: Buffer): Int32Array {
  const latest = new Int32Array(2 ** 17).fill(-1);
  const earlier = new Int32Array(bytes.length).fill(-1);
  for (let at = 0; at + SHORTEST <= bytes.length; at++) {
    const hash = Math.imul(bytes.readUInt32BE(at), 0x1e35a7bd) >>> 15;
    earlier[at] = latest[hash] ?? -1;
    latest[hash] = at;
  }
  return earlier;
}
