import { gunzipSync } from "node:zlib";
import { evaluate, EvaluationError, parseJson, SourceFile, type Value } from "@purlin/hcl";
import { gzip } from "../gzip/gzip.js";
import { STRING } from "../types.js";
import { encodeJson, fail, listOf } from "../values.js";
import { define, type Definition, textOf } from "./define.js";
import { iconv } from "./libraries.js";

const MAX_UNZIPPED_BYTES = 256 * 2 ** 20;
const CSV_FIELD = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n|$)/y;

export function fromBase64(text: string): Buffer {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) fail("this is not base64");
  return Buffer.from(joined, "base64");
}

function unzipped(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_UNZIPPED_BYTES });
  } catch {
    return fail("this is not gzip, or holds more than 256 MB");
  }
}

function decodeJson(text: string): Value {
  const { expression, diagnostics } = parseJson(new SourceFile("", text, { verbatim: true }));
  try {
    return diagnostics[0] ? fail(diagnostics[0].message) : evaluate(expression);
  } catch (error) {
    if (error instanceof EvaluationError) fail(error.message);
    throw error;
  }
}

function decodeCsv(source: string): Value {
  const text = source.replaceAll("\r\n", "\n");
  const rows: string[][] = [];
  let row: string[] = [];
  for (let at = 0; at < text.length || row.length > 0; at = CSV_FIELD.lastIndex) {
    CSV_FIELD.lastIndex = at;
    const [whole, quoted, bare = "", ending] = CSV_FIELD.exec(text) ?? fail("a quote is in the wrong place");
    if (whole === "\n" && row.length === 0) continue;
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (ending === ",") continue;
    rows.push(row);
    row = [];
  }
  const names = rows.shift() ?? fail("there is no header");
  if (new Set(names).size < names.length) fail("the header has a name twice");
  if (rows.some(({ length }) => length !== names.length)) fail("a row has the wrong number of fields");
  return listOf(
    rows.map((fields) => new Map(names.map((name, at) => [name, fields[at] ?? ""]))),
    { kind: "object", attributes: new Map(names.map((name) => [name, STRING])) },
  );
}

/** Resolves an encoding's name. Plain `UTF-16` means big-endian with a byte order mark. */
function encodingOf(name: string): { encoding: string; addBOM: boolean } {
  if (!iconv().encodingExists(name)) fail("there is no such encoding");
  const addBOM = /^utf-16$/i.test(name);
  return { encoding: addBOM ? "utf-16be" : name, addBOM };
}

function encodeText(text: string, name: string): string {
  const { encoding, addBOM } = encodingOf(name);
  const bytes = iconv().encode(text, encoding, { addBOM });
  if (iconv().decode(bytes, encoding, { stripBOM: addBOM }) !== text) fail("the encoding lacks some of the characters");
  return bytes.toString("base64");
}

function decodeText(source: string, name: string): string {
  const bytes = fromBase64(source);
  const { encoding, addBOM } = encodingOf(name);
  const isLittleEndian = addBOM && bytes[0] === 0xff && bytes[1] === 0xfe;
  const text = iconv().decode(bytes, isLittleEndian ? "utf-16le" : encoding, { stripBOM: addBOM });
  return text.includes("\uFFFD") ? fail("the bytes are not in that encoding") : text;
}

function encodeUrl(text: string): string {
  const escape = (byte: number): string => {
    const character = String.fromCharCode(byte);
    if (/[\w.~ -]/.test(character)) return character === " " ? "+" : character;
    return `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  };
  return Array.from(Buffer.from(text), escape).join("");
}

function decodeUrl(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return fail("an escape is not valid");
  }
}

export const ENCODINGS: readonly Definition[] = [
  define("base64decode(text: string): string", (text: string) => textOf(fromBase64(text))),
  define("base64encode(text: string): string", (text: string) => Buffer.from(text).toString("base64")),
  define("base64gunzip(text: string): string", (text: string) => textOf(unzipped(fromBase64(text)))),
  define("base64gzip(text: string): string", (text: string) => gzip(Buffer.from(text)).toString("base64")),
  define("csvdecode(text: string): list(map(string))", decodeCsv),
  define("jsondecode(text: string): any", decodeJson),
  define("jsonencode(value: any?): string", encodeJson),
  define("textdecodebase64(text: string, encoding: string): string", decodeText),
  define("textencodebase64(text: string, encoding: string): string", encodeText),
  define("urldecode(text: string): string", decodeUrl),
  define("urlencode(text: string): string", encodeUrl),
];
