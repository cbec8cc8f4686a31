import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { chmod, mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { errnoOf, messageOf, PurlinError } from "@purlin/model";

/** A file's text with plain line ends, and how to write it back as it was saved. */
export interface TextFile {
  readonly text: string;
  encode(text: string): Buffer;
}

const BOM = "\uFEFF";
/** Real project and stack files are kilobytes, and a large config is a few megabytes. */
const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** Reads a file in UTF-8, or in UTF-16 with a byte-order mark. Returns undefined if there is no such file. */
export async function readText(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<TextFile | undefined> {
  let bytes: Buffer;
  try {
    if ((await stat(path)).size > maxBytes) throw new Error(`it is larger than ${Math.round(maxBytes / 2 ** 20)} MiB`);
    bytes = await readFile(path);
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw new PurlinError("FILE_UNREADABLE", `${path} cannot be read: ${messageOf(error)}`);
  }
  // Every command reads files, and the library takes longer to load than all of them take to read.
  const encoding = isUtf8(bytes)
    ? "utf-8"
    : ((await import("@exodus/bytes/encoding-lite.js")).getBOMEncoding(bytes) ?? "utf-8");
  let raw: string;
  try {
    raw = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    if (raw.includes("\0")) throw new TypeError();
  } catch {
    throw new PurlinError("FILE_UNREADABLE", `${path} is not in UTF-8, nor in UTF-16 with a byte-order mark`, {
      hint: "Save it as UTF-8.",
    });
  }
  const bom = raw.startsWith(BOM) ? BOM : "";
  // A file with mixed line ends keeps them as they are.
  const lineEnd = ["\r\n", "\r"].find((end) => raw.includes(end) && !/[\r\n]/.test(raw.replaceAll(end, ""))) ?? "\n";
  return {
    text: raw.slice(bom.length).replaceAll(lineEnd, "\n"),
    encode(text) {
      const encoded = Buffer.from(bom + text.replaceAll("\n", lineEnd), encoding === "utf-8" ? "utf8" : "utf16le");
      return encoding === "utf-16be" ? encoded.swap16() : encoded;
    },
  };
}

/**
 * Replaces a file in one step, keeping its permissions and any link to it. `newMode` is for a file that is new.
 * `write-file-atomic` will not do: on a disk that fills up, it puts a truncated file in place and reports success.
 */
export async function writeAtomically(path: string, data: Buffer | string, newMode?: number): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const temporary = `${target}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true });
    const existing = await stat(target).catch(() => undefined);
    await writeFile(temporary, data, { flag: "wx", mode: existing?.mode ?? newMode, flush: true });
    if (existing) await chmod(temporary, existing.mode);
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw new PurlinError("FILE_UNWRITABLE", `${path} cannot be written: ${messageOf(error)}`);
  }
}
