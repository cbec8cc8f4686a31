// The Huffman code of HTTP/2's headers (RFC 7541, appendix B), as far as gRPC uses it: for printable ASCII.

/** The code is canonical, so the symbols of each length in bits, in order, define it. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: "\0$@[]~",
  14: "^}",
  15: "<`{",
  19: "\\",
};
const LONGEST = 19;
const SHORTEST = 5;
const SYMBOLS = Array.from({ length: LONGEST + 1 }, (_, length) => Buffer.from(SYMBOLS_BY_LENGTH[length] ?? ""));

/** Stops at a symbol that is not printable. */
export function decodeHuffman(coded: Uint8Array): string {
  const text = Buffer.allocUnsafe(Math.ceil(coded.length * (8 / SHORTEST)));
  let written = 0;
  let length = 0;
  // How far the bits so far are past the first code of their length.
  let offset = 0;
  for (const byte of coded) {
    for (let bit = 7; bit >= 0; bit--) {
      const symbols = SYMBOLS[++length];
      if (!symbols) return text.toString("latin1", 0, written);
      offset = offset * 2 + ((byte >> bit) & 1);
      const symbol = offset < symbols.length ? symbols[offset] : undefined;
      if (symbol === undefined) {
        offset -= symbols.length;
      } else {
        text[written++] = symbol;
        length = offset = 0;
      }
    }
  }
  return text.toString("latin1", 0, written);
}
