// Only a packed archive inside another archive is ever opened, so this file is loaded on demand.
import { on } from "node:events";
import { posix } from "node:path";
import { pipeline, Readable } from "node:stream";
import { promisify } from "node:util";
import { createGunzip } from "node:zlib";
import { isPurlinError, messageOf } from "@purlin/model";
import { extract } from "tar-stream";
import yauzl, { type Entry, type Options, type ZipFile } from "yauzl";
import { type AssetContext, collect, describeLocation, openLocation, unreadable } from "./content.js";
import { type Member, type PackedFormat, toByteName } from "./member.js";

/** Go reads the oldest format too. The declarations of tar-stream lack this option. */
const TAR_OPTIONS: object = { allowUnknownFormat: true };
const ZIP_OPTIONS: Options = { lazyEntries: true, decodeStrings: false, autoClose: false };

export async function* unpack(
  location: string | URL,
  format: PackedFormat,
  context: AssetContext,
): AsyncIterable<Member> {
  try {
    yield* format === "zip" ? zipMembers(location, context) : tarMembers(location, format === "tgz", context);
  } catch (error) {
    if (isPurlinError(error)) throw error;
    throw unreadable(`${describeLocation(location)} could not be unpacked: ${messageOf(error)}`);
  }
}

async function* tarMembers(location: string | URL, compressed: boolean, context: AssetContext): AsyncIterable<Member> {
  const source = Readable.from((await openLocation(location, context)).chunks);
  const entries = extract(TAR_OPTIONS);
  // A failure at any stage destroys `entries`, and so surfaces in the loop.
  pipeline([source, ...(compressed ? [createGunzip()] : []), entries], () => undefined);
  for await (const entry of entries) {
    const { name, size, type } = entry.header;
    const chunks = entry as AsyncIterable<Uint8Array>;
    if (type === "file") yield { name: posix.normalize(toByteName(name)), content: { size, chunks } };
    else if (type !== "directory") throw new Error(`its entry ${name} is a ${type}, and not a file or a directory`);
    entry.resume();
  }
}

async function* zipMembers(location: string | URL, context: AssetContext): AsyncIterable<Member> {
  const zip = await openZip(location, context);
  try {
    const entries = on(zip, "entry", { close: ["end"] }) as AsyncIterable<[Entry]>;
    zip.readEntry();
    for await (const [entry] of entries) {
      const name = toByteName(entry.fileName);
      const content = { size: entry.uncompressedSize, chunks: zipContent(zip, entry) };
      if (!name.endsWith("/")) yield { name: posix.normalize(name), content };
      zip.readEntry();
    }
  } finally {
    zip.close();
  }
}

async function* zipContent(zip: ZipFile, entry: Entry): AsyncIterable<Uint8Array> {
  yield* await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
}

/** A zip file has its index at the end, so a download has to be whole first. */
async function openZip(location: string | URL, context: AssetContext): Promise<ZipFile> {
  if (typeof location === "string") return promisify<string, Options, ZipFile>(yauzl.open)(location, ZIP_OPTIONS);
  const bytes = await collect(await openLocation(location, context));
  return promisify<Buffer, Options, ZipFile>(yauzl.fromBuffer)(bytes, ZIP_OPTIONS);
}
