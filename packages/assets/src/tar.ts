// An archive's hash is that of the tar stream that Go would write for it. Tar libraries differ from Go in how they
// fill unused fields and shorten names, and one byte of difference would show as a change on existing stacks.
import { posix } from "node:path";
import { collect, unreadable } from "./content.js";
import { type ByteName, bytesOf, type Member } from "./member.js";

const BLOCK = 512;
const NAME_BYTES = 100;
const PREFIX_BYTES = 155;
const MAX_OCTAL_SIZE = 8 ** 11 - 1;
const NOT_ASCII = /[\x80-\xff]/g;

interface Header {
  readonly type: "file" | "extension";
  readonly name: ByteName;
  readonly prefix?: ByteName;
  readonly size: number;
}

/** The first member of each name wins. */
export async function* tarStream(members: AsyncIterable<Member>): AsyncIterable<Uint8Array> {
  const seen = new Set<ByteName>();
  for await (const member of members) {
    if (seen.has(member.name)) continue;
    seen.add(member.name);
    yield* tarEntry(member);
  }
  yield Buffer.alloc(2 * BLOCK);
}

async function* tarEntry({ name, content }: Member): AsyncIterable<Uint8Array> {
  const shown = JSON.stringify(bytesOf(name).toString());
  if (name.endsWith("/") || name.includes("\0")) throw unreadable(`${shown} cannot be the name of a file`);
  const { size, chunks } =
    content.size === undefined ? sized(await collect(content)) : { ...content, size: content.size };
  yield tarHeaders(name, size);
  let written = 0;
  for await (const chunk of chunks) {
    written += chunk.length;
    yield chunk;
  }
  if (written !== size) throw unreadable(`${shown} changed while it was being read`);
  yield padding(size);
}

function sized(bytes: Buffer): { size: number; chunks: Buffer[] } {
  return { size: bytes.length, chunks: [bytes] };
}

/** One plain header where name and size fit, and otherwise a PAX extension and a header with what does fit. */
export function tarHeaders(name: ByteName, size: number): Buffer {
  const ascii = name.replace(NOT_ASCII, "");
  const fitting = ascii === name ? fitName(name) : undefined;
  if (fitting && size <= MAX_OCTAL_SIZE) return block({ type: "file", ...fitting, size });

  const records = [
    ascii !== name || name.length > NAME_BYTES ? paxRecord("path", name) : "",
    size > MAX_OCTAL_SIZE ? paxRecord("size", String(size)) : "",
  ].join("");
  const fileAt = name.lastIndexOf("/") + 1;
  const extensionName = posix.join(name.slice(0, fileAt), "PaxHeaders.0", name.slice(fileAt)).replace(NOT_ASCII, "");
  return Buffer.concat([
    block({ type: "extension", name: extensionName.slice(0, NAME_BYTES).replace(/\/+$/, ""), size: records.length }),
    bytesOf(records),
    padding(records.length),
    block({ type: "file", name: truncate(ascii), size: size > MAX_OCTAL_SIZE ? 0 : size }),
  ]);
}

/** A long name may be split over two fields, at the last slash that leaves the first part short enough. */
function fitName(name: ByteName): Pick<Header, "name" | "prefix"> | undefined {
  if (name.length <= NAME_BYTES) return { name };
  const slash = name.lastIndexOf("/", PREFIX_BYTES);
  const rest = name.slice(slash + 1);
  return slash > 0 && rest.length <= NAME_BYTES ? { name: rest, prefix: name.slice(0, slash) } : undefined;
}

/** A name that is cut after a slash would read as a directory, so it ends there with a NUL. */
function truncate(name: ByteName): ByteName {
  return name.length <= NAME_BYTES ? name : name.slice(0, NAME_BYTES).replace(/\/(\/*)$/, "\0$1");
}

/** A record starts with its own length, the digits of that length included. */
function paxRecord(key: string, value: ByteName): ByteName {
  const body = ` ${key}=${value}\n`;
  const estimate = body.length + String(body.length).length;
  return `${body.length + String(estimate).length}${body}`;
}

function block({ type, name, prefix = "", size }: Header): Buffer {
  const bytes = Buffer.alloc(BLOCK);
  const put = (offset: number, text: string): void => void bytes.write(text, offset, "latin1");
  const octal = (value: number, digits: number): string => value.toString(8).padStart(digits, "0");
  put(0, name);
  put(100, octal(type === "file" ? 0o600 : 0, 7));
  for (const owner of [108, 116]) put(owner, octal(0, 7));
  put(124, octal(size, 11));
  put(136, octal(0, 11));
  put(148, " ".repeat(8));
  put(156, type === "file" ? "0" : "x");
  put(257, "ustar\x0000");
  if (type === "file") for (const device of [329, 337]) put(device, octal(0, 7));
  put(345, prefix);
  const checksum = bytes.reduce((sum, byte) => sum + byte, 0);
  put(148, `${octal(checksum, 6)}\0`);
  return bytes;
}

function padding(size: number): Buffer {
  return Buffer.alloc((BLOCK - (size % BLOCK)) % BLOCK);
}
