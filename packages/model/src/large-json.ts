// JSON that may be longer than the longest string that Node can hold, which is about 512 MiB.
import { isJsonObject, type Json, setOwn } from "./json.js";
import { parseSharedJson } from "./shared-text.js";

export { LARGE_TEXT_CHARACTERS, parseSharedJson, shareText } from "./shared-text.js";

const PIECE_CHARACTERS = 1 << 20;
/** V8 frees a string of this size as soon as it is dropped, and a much longer one only at a full collection. */
const SLICE_CHARACTERS = 1 << 15;
const ROOM_TO_GROW = 1.25;
/** The most that Node reads, writes or hashes in one call. */
const MAX_BUFFER_BYTES = 2 ** 31 - 1;
/** A document of up to this size is parsed in one call. */
export const WHOLE_JSON_BYTES: number = 256 * 1024 ** 2;
/** Resources lie at most this deep in any document that holds state. */
const SPLIT_DEPTH = 6;
const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,:[]{}');

/** Gives what `JSON.stringify` gives, in pieces of about 1 MiB. */
export function jsonPieces(value: unknown, indent = 0): Generator<string> {
  return toPieces(tokensOf(value, " ".repeat(indent), 0));
}

/** `jsonPieces` for several values, with one on each line. */
export function jsonLinePieces(values: readonly unknown[]): Generator<string> {
  function* tokens(): Generator<string> {
    for (const [index, value] of values.entries()) {
      if (index > 0) yield "\n";
      yield* tokensOf(value, "", 0);
    }
  }
  return toPieces(tokens());
}

function* toPieces(tokens: Iterable<string>): Generator<string> {
  let piece = "";
  for (const token of tokens) {
    if (piece !== "" && piece.length + token.length > PIECE_CHARACTERS) {
      yield piece;
      piece = "";
    }
    piece += token;
  }
  yield piece;
}

/** `JSON.stringify`, into bytes, followed by `ending`. Each piece is written to its place, so there is only one copy. */
export function toJsonBytes(value: unknown, indent = 0, ending = ""): Buffer {
  let bytes = Buffer.alloc(0);
  let length = 0;
  let estimate: number | undefined;
  for (const piece of jsonPieces(value, indent)) {
    const size = Buffer.byteLength(piece);
    const needed = length + size + Buffer.byteLength(ending);
    if (needed > bytes.length) {
      // Most documents are one piece. For the others, pages that are never written take no memory.
      const ample = length === 0 ? needed : Math.max((estimate ??= jsonSize(value)), needed) * ROOM_TO_GROW;
      const larger = Buffer.alloc(Math.max(needed, Math.min(Math.ceil(ample), MAX_BUFFER_BYTES)));
      bytes.copy(larger, 0, 0, length);
      bytes = larger;
    }
    length += bytes.write(piece, length, size);
  }
  return bytes.subarray(0, length + bytes.write(ending, length, Buffer.byteLength(ending)));
}

/** The containers above the resources are split whatever their size, since measuring each would visit the whole state. */
function isSplit(value: unknown, depth: number): value is object {
  if (!Array.isArray(value) && (!isJsonObject(value) || "toJSON" in value)) return false;
  const isResource = "urn" in value || ("sequenceID" in value && !("newSnapshot" in value));
  return (depth < SPLIT_DEPTH && !isResource) || jsonSize(value) > PIECE_CHARACTERS;
}

function* tokensOfText(text: string): Generator<string, void> {
  yield '"';
  for (let start = 0, end; start < text.length; start = end) {
    end = start + SLICE_CHARACTERS;
    // The two halves of a surrogate pair stay together.
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield JSON.stringify(text.slice(start, end)).slice(1, -1);
  }
  yield '"';
}

function* tokensOf(value: unknown, gap: string, depth: number): Generator<string> {
  const newline = (level: number): string => gap && `\n${gap.repeat(level)}`;
  const isList = Array.isArray(value);
  if (typeof value === "string" && value.length > SLICE_CHARACTERS) return yield* tokensOfText(value);
  if (!isSplit(value, depth)) {
    const text = JSON.stringify(value ?? null, null, gap);
    yield gap ? text.replaceAll("\n", newline(depth)) : text;
    return;
  }
  const members = Object.entries(value).filter(([, member]) => isList || member !== undefined);
  yield isList ? "[" : "{";
  for (const [index, [key, member]] of members.entries()) {
    yield (index > 0 ? "," : "") + newline(depth + 1) + (isList ? "" : `${JSON.stringify(key)}:${gap && " "}`);
    yield* tokensOf(member, gap, depth + 1);
  }
  yield (members.length > 0 ? newline(depth) : "") + (isList ? "]" : "}");
}

/**
 * `JSON.parse`, from bytes, with or without a byte order mark. A list or a map of over `wholeBytes` is parsed one
 * member at a time. Malformed input throws a SyntaxError.
 */
export function parseJsonBytes(bytes: Buffer, wholeBytes: number = WHOLE_JSON_BYTES): Json {
  return parseValue(bytes.toString("hex", 0, 3) === "efbbbf" ? bytes.subarray(3) : bytes, wholeBytes, 0);
}

function parseValue(padded: Buffer, wholeBytes: number, depth: number): Json {
  const bytes = padded.length > wholeBytes && depth < SPLIT_DEPTH ? trim(padded) : undefined;
  const isList = bytes?.[0] === OPEN_LIST && bytes?.at(-1) === CLOSE_LIST;
  const isMap = bytes?.[0] === OPEN_MAP && bytes?.at(-1) === CLOSE_MAP;
  if (!bytes || !(isList || isMap)) return parseSharedJson(padded.toString()) as Json;
  const inside = trim(bytes.subarray(1, -1));
  const members = inside.length === 0 ? [] : [...splitAt(inside, COMMA)];
  if (isList) return members.map((member) => parseValue(member, wholeBytes, depth + 1));
  const map: Record<string, Json> = {};
  for (const member of members) {
    const [name = member] = splitAt(member, COLON);
    const key: unknown = JSON.parse(name.toString());
    if (typeof key !== "string") throw new SyntaxError("a key is not a string");
    setOwn(map, key, parseValue(member.subarray(name.length + 1), wholeBytes, depth + 1));
  }
  return map;
}

/** Splits at each separator that is outside strings, lists and maps. */
function* splitAt(bytes: Buffer, separator: number | undefined): Generator<Buffer> {
  let start = 0;
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) isInString = !isInString;
    else if (isInString) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === OPEN_LIST || byte === OPEN_MAP) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_MAP) depth--;
    else if (byte === separator && depth === 0) {
      yield bytes.subarray(start, at);
      start = at + 1;
    }
  }
  yield bytes.subarray(start);
}

function trim(bytes: Buffer): Buffer {
  const isText = (byte: number): boolean => !" \t\r\n".includes(String.fromCharCode(byte));
  return bytes.subarray(Math.max(bytes.findIndex(isText), 0), bytes.findLastIndex(isText) + 1);
}

/** Splits bytes at each line end. */
export function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end; (end = bytes.indexOf("\n", start)) >= 0; start = end + 1) lines.push(bytes.subarray(start, end));
  return [...lines, bytes.subarray(start)];
}

export function joinLines(lines: readonly Buffer[]): Buffer {
  const lineEnd = Buffer.from("\n");
  return Buffer.concat(lines.flatMap((line, index) => (index > 0 ? [lineEnd, line] : [line])));
}

/** About the length of a value's JSON, found without building that. */
export function jsonSize(value: unknown): number {
  if (typeof value === "string") return value.length + 3;
  if (typeof value !== "object" || value === null) return 5;
  if (value instanceof Uint8Array) return value.length;
  let size = 2;
  if (Array.isArray(value)) for (const item of value) size += jsonSize(item);
  else for (const key of Object.keys(value)) size += key.length + 3 + jsonSize(Reflect.get(value, key));
  return size;
}

/** Groups items in order, within the limits. An item that is too large by itself gets a batch of its own. */
export function batchesBySize<T>(
  items: readonly T[],
  sizeOf: (item: T) => number,
  maxSize: number,
  maxCount = Infinity,
): T[][] {
  const batches: T[][] = [];
  let total = 0;
  for (const item of items) {
    const size = sizeOf(item);
    const last = batches.at(-1);
    if (last && last.length < maxCount && total + size <= maxSize) {
      last.push(item);
      total += size;
    } else {
      batches.push([item]);
      total = size;
    }
  }
  return batches;
}
