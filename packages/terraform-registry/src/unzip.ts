import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";
import { checksumOf } from "@purlin/plugin-host";
import yauzl, { type ZipFile } from "yauzl";

/** The largest known provider is one file of about 1 GiB. */
const MAX_BYTES = 8 * 1024 ** 3;
const MAX_ENTRIES = 10_000;

/**
 * Extracts an archive, and returns Terraform's `h1:` digest of its contents. Every entry becomes a regular file. yauzl
 * refuses a name that leads out of the folder, and an entry whose size differs from the declared one.
 */
export async function unzip(archive: string, folder: string): Promise<string> {
  let zip: ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(archive, { autoClose: false });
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
  const names: string[] = [];
  let bytes = 0;
  await mkdir(folder, { recursive: true });
  for await (const entry of zip.eachEntry()) {
    if ((bytes += entry.uncompressedSize) > MAX_BYTES)
      throw new Error(`it unpacks to more than ${MAX_BYTES / 2 ** 30} GiB`);
    if (!entry.fileName.endsWith("/")) {
      const path = join(folder, entry.fileName);
      await mkdir(dirname(path), { recursive: true });
      const content = await zip.openReadStreamPromise(entry);
      await pipeline(content, createWriteStream(path, { mode: 0o755, flags: "wx" }));
      names.push(entry.fileName);
    }
  }
  const hash = createHash("sha256");
  for (const name of names.sort()) hash.update(`${await checksumOf(join(folder, name))}  ${name}\n`);
  return `h1:${hash.digest("base64")}`;
}
