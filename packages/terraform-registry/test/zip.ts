import { crc32 } from "node:zlib";

/** An archive with one entry, which is not compressed. */
export function zip(name: string, content: string) {
  const u32 = (...values: number[]) => Buffer.from(Uint32Array.of(...values).buffer);
  const sizes = u32(crc32(content), content.length, content.length, name.length);
  const entry = Buffer.concat([u32(0x04034b50), Buffer.alloc(10), sizes, Buffer.from(name + content)]);
  const directory = Buffer.concat([u32(0x02014b50), Buffer.alloc(12), sizes, Buffer.alloc(14), Buffer.from(name)]);
  return Buffer.concat([
    entry,
    directory,
    u32(0x06054b50, 0, 0x10001, directory.length, entry.length),
    Buffer.alloc(2),
  ]);
}
