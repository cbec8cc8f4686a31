// How a ciphertext is written in a document: base64 of `escx`, the version 1, the cipher's own bytes, and a CRC-32.
import { crc32 } from "node:zlib";

const HEADER = Buffer.from("escx\0\0\0\x01", "latin1");
const CHECKSUM_BYTES = 4;

export function seal(ciphertext: Uint8Array): string {
  const content = Buffer.concat([HEADER, ciphertext]);
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32BE(crc32(content));
  return Buffer.concat([content, checksum]).toString("base64");
}

/** Returns the cipher's own bytes, or undefined if the text is damaged. */
export function unseal(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  const ciphertext = bytes.subarray(HEADER.length, -CHECKSUM_BYTES);
  return seal(ciphertext) === bytes.toString("base64") ? ciphertext : undefined;
}

export const DAMAGED = "this ciphertext is damaged";
