// One file: a checksum of the rest, the length of a header in JSON, the header, and the code that it lists.
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import type { Code, CodeByFile } from "./code.js";
import type { Resolutions } from "./resolutions.js";

export interface Pack {
  readonly code: CodeByFile;
  readonly resolutions: Resolutions;
}

interface Header {
  readonly format: number;
  readonly key: string;
  readonly code: readonly (readonly [filename: string, sourceSum: number, length: number])[];
  readonly resolutions: Resolutions;
}

const FORMAT = 1;
const SUM_END = 4;
const HEADER_START = 8;
/** V8 copies code that does not start at a multiple of this. */
const ALIGNMENT = 8;
const OTHERS_MAY_WRITE = 0o022;
const KEPT_FOR_MS = 30 * 24 * 3600 * 1000;

const aligned = (offset: number): number => Math.ceil(offset / ALIGNMENT) * ALIGNMENT;

/** Undefined if it is absent, damaged or somebody else's. V8 trusts what it is given, and runs it. */
export function readPack(path: string, key: string): Pack | undefined {
  try {
    const bytes = readOwnFile(path);
    if (!bytes || bytes.readUInt32LE(0) !== crc32(bytes.subarray(SUM_END))) return undefined;
    let offset = HEADER_START + bytes.readUInt32LE(SUM_END);
    const header = JSON.parse(bytes.toString("utf8", HEADER_START, offset)) as Header;
    if (header.format !== FORMAT || header.key !== key) return undefined;
    const code = new Map<string, Code>();
    for (const [filename, sourceSum, length] of header.code) {
      const start = aligned(offset);
      offset = start + length;
      code.set(filename, { sourceSum, data: bytes.subarray(start, offset) });
    }
    return { code, resolutions: header.resolutions };
  } catch {
    return undefined;
  }
}

function readOwnFile(path: string): Buffer | undefined {
  const descriptor = openSync(path, "r");
  try {
    const { uid, mode, size } = fstatSync(descriptor);
    if (uid !== process.getuid?.() || mode & OTHERS_MAY_WRITE) return undefined;
    const bytes = Buffer.allocUnsafeSlow(size);
    return readSync(descriptor, bytes) === size ? bytes : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** A pack that cannot be written only costs time. Under sudo, the home folder may be another user's. */
export function writePack(home: string, path: string, key: string, contents: () => Pack): void {
  try {
    if (statSync(home).uid !== process.getuid?.()) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const draft = `${path}.${process.pid}.${Date.now()}`;
    writeFileSync(draft, encode(key, contents()), { mode: 0o600, flag: "wx" });
    renameSync(draft, path);
    dropOld(dirname(path));
  } catch {
    // See above.
  }
}

function encode(key: string, pack: Pack): Buffer {
  const present = [...pack.code].filter(([filename]) => statSync(filename, { throwIfNoEntry: false }));
  const code = present.map(([filename, { sourceSum, data }]) => [filename, sourceSum, data.length] as const);
  const header = Buffer.from(
    JSON.stringify({ format: FORMAT, key, code, resolutions: pack.resolutions } satisfies Header),
  );
  const parts = [header, ...present.map(([, { data }]) => data)];
  const bytes = Buffer.alloc(parts.reduce((end, part) => aligned(end) + part.length, HEADER_START));
  let offset = HEADER_START;
  for (const part of parts) {
    bytes.set(part, aligned(offset));
    offset = aligned(offset) + part.length;
  }
  bytes.writeUInt32LE(header.length, SUM_END);
  bytes.writeUInt32LE(crc32(bytes.subarray(SUM_END)), 0);
  return bytes;
}

function dropOld(folder: string): void {
  for (const name of readdirSync(folder)) {
    const path = join(folder, name);
    if (Date.now() - statSync(path).mtimeMs > KEPT_FOR_MS) rmSync(path, { force: true });
  }
}
