import { randomUUID } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { mkdir, open, realpath, rename, rm, stat } from "node:fs/promises";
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

/** Undefined when there is no such file. */
export function readText(path: string, maxBytes: number = MAX_FILE_BYTES): Promise<TextFile | undefined> {
  return Promise.resolve().then(() => readAtOnce(path, maxBytes));
}

/** These files are small, and loading `fs/promises` takes longer than reading them all. */
function readAtOnce(path: string, maxBytes: number): TextFile | undefined {
  let bytes: Buffer;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.size > maxBytes) throw new Error(`it is larger than ${Math.round(maxBytes / 2 ** 20)} MiB`);
    bytes = readFileSync(path);
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || errnoOf(error) === "ENOTDIR") return undefined;
    throw new PurlinError("FILE_UNREADABLE", `${path} cannot be read: ${messageOf(error)}`);
  }
  const mark = bytes.subarray(0, 2).toString("hex");
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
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

/** Leaves the old file or the new one, whenever it is killed. A link stays a link, and permissions stay. */
export async function writeAtomically(path: string, data: Buffer | string, newMode = 0o666): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const temporary = `${target}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true });
    const existing = await stat(target).catch(() => undefined);
    const file = await open(temporary, "wx", existing?.mode ?? newMode);
    try {
      if (existing) await file.chmod(existing.mode);
      await file.writeFile(data);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw new PurlinError("FILE_UNWRITABLE", `${path} cannot be written: ${messageOf(error)}`);
  }
}
