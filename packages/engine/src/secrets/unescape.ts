// Each language and library escapes a different set of characters. Undoing the escapes covers them all at once.
import { isUtf8 } from "node:buffer";

/** A text with some of its escapes undone. */
export interface Reading {
  readonly text: string;
  /** Converts a position in `text` to the position in the original. */
  readonly origin: (position: number) => number;
}

interface Escaping {
  readonly pattern: RegExp;
  readonly decode: (escape: string) => string;
}

const CONTROLS: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const ENTITIES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const LAST_CODE_POINT = 0x10ffff;

/** The pattern of one character in UTF-8, or else of one byte, where each byte is `prefix` and two hex digits. */
function bytesPattern(prefix: string): string {
  const next = `(?:${prefix}[89abAB][\\da-fA-F])`;
  return `${prefix}(?:[cdCD][\\da-fA-F]${next}|[eE][\\da-fA-F]${next}{2}|[fF][0-4]${next}{3}|[\\da-fA-F]{2})`;
}

/** JSON, Node's `inspect`, Python's `repr` and Go's `%q`. */
const BACKSLASHES: Escaping = {
  pattern: new RegExp(`${bytesPattern("\\\\x")}|\\\\(?:u[\\da-fA-F]{4}|U[\\da-fA-F]{8}|[^xuU])`, "g"),
  decode(escape) {
    const kind = escape.charAt(1);
    if (kind === "x") return fromHex(escape.replaceAll("\\x", ""));
    if (kind === "u" || kind === "U") return fromCodePoint(parseInt(escape.slice(2), 16), escape);
    return CONTROLS[kind] ?? kind;
  },
};

const PERCENTS: Escaping = {
  pattern: new RegExp(bytesPattern("%"), "g"),
  decode: (escape) => fromHex(escape.replaceAll("%", "")),
};

const HTML: Escaping = {
  pattern: /&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});/g,
  decode: (escape) => ENTITIES[escape.slice(1, -1)] ?? fromCodePoint(Number(`0${escape.slice(2, -1)}`), escape),
};

/** A tool such as `grep --color` puts these into the middle of a word, and the display drops them. */
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES: Escaping = { pattern: /\x1b\[[\d;]*[A-Za-z]/g, decode: () => "" };

/** The text as it is, and then as it reads with each kind of escape undone. JSON may be quoted three times over. */
export function readingsOf(text: string): Reading[] {
  const raw: Reading = { text, origin: (position) => position };
  const plain = text.includes("\x1b") ? undo(raw, TERMINAL_CODES) : undefined;
  return plain ? [...withEscapesUndone(raw), ...withEscapesUndone(plain)] : withEscapesUndone(raw);
}

function withEscapesUndone(raw: Reading): Reading[] {
  const { text } = raw;
  const once = text.includes("\\") ? undo(raw, BACKSLASHES) : undefined;
  const twice = undo(once, BACKSLASHES);
  const readings = [raw, once, twice, undo(twice, BACKSLASHES)];
  if (text.includes("%")) readings.push(undo(raw, PERCENTS), undo(once, PERCENTS));
  if (text.includes("&")) readings.push(undo(raw, HTML), undo(once, HTML));
  return readings.filter((reading) => reading !== undefined);
}

/** Returns undefined if the text has no such escape. */
function undo(reading: Reading | undefined, { pattern, decode }: Escaping): Reading | undefined {
  if (!reading) return undefined;
  // For each escape: where it ends in the result, and how much shorter the result is up to there.
  const ends = [0];
  const savings = [0];
  let saved = 0;
  const text = reading.text.replace(pattern, (escape: string, at: number) => {
    const decoded = decode(escape);
    saved += escape.length - decoded.length;
    ends.push(at + escape.length - saved);
    savings.push(saved);
    return decoded;
  });
  if (saved === 0) return undefined;
  return { text, origin: (position) => reading.origin(position + (savings[lastAtMost(ends, position)] ?? 0)) };
}

/** The index of the last of the ascending `numbers` that is not above `limit`. */
function lastAtMost(numbers: readonly number[], limit: number): number {
  let [low, high] = [0, numbers.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((numbers[middle] ?? 0) <= limit) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Python writes "ä" as \xc3\xa4 in bytes, and as \xe4 in a string. */
function fromHex(hex: string): string {
  if (hex.length === 2) return String.fromCharCode(parseInt(hex, 16));
  const bytes = Buffer.from(hex, "hex");
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
}

function fromCodePoint(code: number, otherwise: string): string {
  return code <= LAST_CODE_POINT ? String.fromCodePoint(code) : otherwise;
}
