// The Huffman codes of RFC 1951.

/** Returns each symbol's length in the optimal code with no length over `limit`. An unused symbol has 0. */
export function lengthsFor(symbols: readonly number[], limit: number): number[] {
  const counts = new Map<number, number>();
  for (const symbol of symbols) counts.set(symbol, (counts.get(symbol) ?? 0) + 1);
  const leaves = [...counts]
    .sort(([a, aCount], [b, bCount]) => aCount - bCount || a - b)
    .map(([symbol, weight]) => ({ weight, members: [symbol] }));
  // The package-merge algorithm. On equal weights, a package comes before a leaf.
  let row = leaves;
  for (let level = 1; level < limit; level++) {
    const packages = row.flatMap((second, at) => {
      const first = at % 2 === 1 ? row[at - 1] : undefined;
      return first ? { weight: first.weight + second.weight, members: [...first.members, ...second.members] } : [];
    });
    row = [...packages, ...leaves].sort((a, b) => a.weight - b.weight);
  }
  const lengths = Array<number>(Math.max(...counts.keys()) + 1).fill(0);
  for (const { members } of row.slice(0, Math.max(1, 2 * leaves.length - 2)))
    for (const symbol of members) lengths[symbol] = (lengths[symbol] ?? 0) + 1;
  return lengths;
}

/** Returns each symbol's code, as a string of 0 and 1 in the order in which the bits are written. */
export function codesOf(lengths: readonly number[]): string[] {
  const codes: string[] = [];
  let next = 0;
  for (let length = 1; length <= 15; length++, next *= 2)
    for (const [symbol, own] of lengths.entries())
      if (own === length) codes[symbol] = (next++).toString(2).padStart(length, "0");
  return codes;
}

/** Returns a number's bits, lowest first. */
export function bitsOf(value: number, width: number): string {
  return Array.from({ length: width }, (_, at) => (value >> at) & 1).join("");
}

export interface Coded {
  readonly symbol: number;
  /** The extra bits that follow the symbol's code. */
  readonly extra: string;
}

/** Encodes a length or a distance as a symbol and extra bits. The ranges double in size every `2 ** step` symbols. */
export function ranged(offset: number, step: number): Coded {
  const width = Math.max(0, 31 - Math.clz32(offset) - step);
  return { symbol: (width << step) + (offset >> width), extra: bitsOf(offset, width) };
}

/** Run-length encodes the code lengths, for the header of a dynamic block. */
export function runsOf(lengths: readonly number[]): Coded[] {
  const coded: Coded[] = [];
  for (let at = 0; at < lengths.length;) {
    const length = lengths[at] ?? 0;
    const most = length === 0 ? 138 : lengths[at - 1] === length ? 6 : 1;
    let run = 1;
    while (run < most && lengths[at + run] === length) run++;
    if (run < 3) coded.push({ symbol: length, extra: "" });
    else if (length > 0) coded.push({ symbol: 16, extra: bitsOf(run - 3, 2) });
    else coded.push(run < 11 ? { symbol: 17, extra: bitsOf(run - 3, 3) } : { symbol: 18, extra: bitsOf(run - 11, 7) });
    at += run < 3 ? 1 : run;
  }
  return coded;
}
