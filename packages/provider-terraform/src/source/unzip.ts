import { createHash } from "node:crypto";
import { on } from "node:events";
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { checksumOf } from "@purlin/plugin-host";
import yauzl, { type Entry, type Options, type ZipFile } from "yauzl";

/** The largest provider is one file of about 1 GiB. */
const MAX_BYTES = 8 * 1024 ** 3;
const MAX_ENTRIES = 10_000;

/**
 * Gives Terraform's `h1:` digest of the contents. Every entry becomes a plain file, and the reader refuses a name that
 * leads out of the folder and a size that is not true.
 */
export async function unzip(archive: string, folder: string): Promise<string> {
  let zip: ZipFile | undefined;
  try {
    zip = await promisify<string, Options, ZipFile>(yauzl.open)(archive, { lazyEntries: true, autoClose: false });
    return await extractAll(zip, folder);
  } catch (error) {
    if (["ENOSPC", "EACCES", "EROFS"].includes(errnoOf(error) ?? "")) throw error;
    throw new PurlinError("PLUGIN_ARCHIVE_INVALID", `its archive is refused: ${messageOf(error)}`);
  } finally {
    zip?.close();
  }
}

async function extractAll(zip: ZipFile, folder: string): Promise<string> {
  if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
  const entries = on(zip, "entry", { close: ["end"] }) as AsyncIterable<[Entry]>;
  const names: string[] = [];
  let bytes = 0;
  await mkdir(folder, { recursive: true });
  zip.readEntry();
  for await (const [entry] of entries) {
    if ((bytes += entry.uncompressedSize) > MAX_BYTES)
      throw new Error(`it unpacks to more than ${MAX_BYTES / 2 ** 30} GiB`);
    if (!entry.fileName.endsWith("/")) {
      const path = join(folder, entry.fileName);
      await mkdir(dirname(path), { recursive: true });
      const content = await promisify<Entry, Readable>(zip.openReadStream.bind(zip))(entry);
      await pipeline(content, createWriteStream(path, { mode: 0o755, flags: "wx" }));
      names.push(entry.fileName);
    }
    zip.readEntry();
  }
  const hash = createHash("sha256");
  for (const name of names.sort()) hash.update(`${await checksumOf(join(folder, name))}  ${name}\n`);
  return `h1:${hash.digest("base64")}`;
}
