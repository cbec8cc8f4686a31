// AES-256-GCM. A ciphertext is a version byte, the nonce, the data and the tag.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";

export const KEY_BYTES = 32;
const VERSION = 1;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** `owner` is authenticated too: the result opens only for the same one. */
export function seal(key: Uint8Array, owner: string, plaintext: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(owner));
  return Buffer.concat([Buffer.of(VERSION), nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined when the ciphertext is damaged, or is of another key or owner. */
export function unseal(key: Uint8Array, owner: string, ciphertext: Buffer): Buffer | undefined {
  const start = 1 + NONCE_BYTES;
  if (ciphertext[0] !== VERSION || ciphertext.length < start + TAG_BYTES) return undefined;
  const decipher = createDecipheriv("aes-256-gcm", key, ciphertext.subarray(1, start), { authTagLength: TAG_BYTES });
  decipher.setAAD(Buffer.from(owner)).setAuthTag(ciphertext.subarray(-TAG_BYTES));
  try {
    return Buffer.concat([decipher.update(ciphertext.subarray(start, -TAG_BYTES)), decipher.final()]);
  } catch {
    return undefined;
  }
}
