// Gzip that matches the output of Go's `compress/flate` (by the Go Authors) at its default level, which Terraform uses.
// zlib writes other bytes, and a changed `user_data` replaces a machine. The block size and the choice of block type
// are Go's.
import { crc32 } from "node:zlib";
import { bitsOf, type Coded, codesOf, lengthsFor, ranged, runsOf } from "./codes.js";
import { type Token, tokensOf } from "./matches.js";

const HEADER = Buffer.from("1f8b08000000000000ff", "hex");
const BLOCK_TOKENS = 16_384;
const MAX_STORED_BYTES = 65_535;
const END_OF_BLOCK: Coded = { symbol: 256, extra: "" };
const LENGTH_ORDER = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
const FIXED = Array.from({ length: 288 }, (_, symbol) => (symbol < 144 || symbol > 279 ? 8 : symbol < 256 ? 9 : 7));

export function gzip(bytes: Buffer): Buffer {
  const parts: Buffer[] = [HEADER];
  let pending = "";
  function write(bits: string): void {
    const all = pending + bits;
    const whole = Buffer.alloc(all.length >> 3);
    for (let at = 0; at < whole.length * 8; at++)
      if (all[at] === "1") whole[at >> 3] = (whole[at >> 3] ?? 0) | (1 << (at % 8));
    parts.push(whole);
    pending = all.slice(whole.length * 8);
  }
  function store(content: Buffer, isLast = false): void {
    write(isLast ? "100" : "000");
    write("0".repeat((8 - pending.length) % 8) + bitsOf(content.length, 16) + bitsOf(~content.length, 16));
    parts.push(content);
  }
  const tokens = tokensOf(bytes);
  for (let first = 0; first < tokens.length; first += BLOCK_TOKENS) {
    const block = tokens.slice(first, first + BLOCK_TOKENS);
    const content = bytes.subarray(block[0]?.at, tokens[first + BLOCK_TOKENS]?.at);
    const { bits, cost } = compress(block, bytes);
    if (content.length <= MAX_STORED_BYTES && (content.length + 5) * 8 < cost) store(content);
    else write(bits);
  }
  // Terraform flushes the stream and then closes it. Go writes an empty stored block for each.
  store(Buffer.alloc(0));
  store(Buffer.alloc(0), true);
  write(bitsOf(crc32(bytes), 32) + bitsOf(bytes.length, 32));
  return Buffer.concat(parts);
}

/** Encodes a block with the fixed Huffman code or a dynamic one, whichever takes fewer bits. */
function compress(block: readonly Token[], bytes: Buffer): { bits: string; cost: number } {
  const items = block.map(({ at, length, distance }): { head: Coded; distance?: Coded } => {
    if (distance === 0) return { head: { symbol: bytes.readUInt8(at), extra: "" } };
    const { symbol, extra } = length === 258 ? { symbol: 28, extra: "" } : ranged(length - 3, 2);
    return { head: { symbol: 257 + symbol, extra }, distance: ranged(distance - 1, 1) };
  });
  items.push({ head: END_OF_BLOCK });
  const spell = (coded: Coded | undefined, codes: readonly string[]): string =>
    coded ? (codes[coded.symbol] ?? "") + coded.extra : "";
  function body(headLengths: readonly number[], distanceLengths: readonly number[]): string {
    const headCodes = codesOf(headLengths);
    const distanceCodes = codesOf(distanceLengths);
    return items.map(({ head, distance }) => spell(head, headCodes) + spell(distance, distanceCodes)).join("");
  }
  const symbolsOf = (all: readonly (Coded | undefined)[]): number[] => all.flatMap((coded) => coded?.symbol ?? []);
  const used = symbolsOf(items.map(({ distance }) => distance));
  const heads = lengthsFor(symbolsOf(items.map(({ head }) => head)), 15);
  const distances = lengthsFor(used.length > 0 ? used : [0], 15);
  const runs = runsOf([...heads, ...distances]);
  const runLengths = lengthsFor(symbolsOf(runs), 7);
  const runCodes = codesOf(runLengths);
  const listed = LENGTH_ORDER.map((symbol) => runLengths[symbol] ?? 0);
  const count = Math.max(4, listed.findLastIndex(Boolean) + 1);
  const own = [
    "001",
    bitsOf(heads.length - 257, 5),
    bitsOf(distances.length - 1, 5),
    bitsOf(count - 4, 4),
    ...listed.slice(0, count).map((length) => bitsOf(length, 3)),
    ...runs.map((run) => spell(run, runCodes)),
    body(heads, distances),
  ].join("");
  const fixed = `010${body(FIXED, Array<number>(30).fill(5))}`;
  // Go counts one distance symbol even in a block that has none.
  const ownCost = own.length + (used.length > 0 ? 0 : 1);
  const fixedCost = fixed.length + (used.length > 0 ? 0 : 5);
  return ownCost < fixedCost ? { bits: own, cost: ownCost } : { bits: fixed, cost: fixedCost };
}
