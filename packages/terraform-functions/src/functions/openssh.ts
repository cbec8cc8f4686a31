// Reads an RSA key in OpenSSH's format, which Node's `crypto` does not. PROTOCOL.key in OpenSSH's source describes it.
import { createPrivateKey, type KeyObject } from "node:crypto";

const ARMOUR = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)-----END OPENSSH PRIVATE KEY-----/;
const MAGIC = "openssh-key-v1\0";

/** Returns a function that reads the next field of `bytes`, which has its length in front, after skipping some bytes. */
function readerOf(bytes: Buffer): (skipped?: number) => Buffer {
  let end = 0;
  return (skipped = 0) => {
    const start = end + skipped + 4;
    end = start + bytes.readUInt32BE(start - 4);
    return bytes.subarray(start, end);
  };
}

function base64urlOf(number: bigint): string {
  const digits = number.toString(16);
  return Buffer.from(digits.length % 2 === 0 ? digits : `0${digits}`, "hex").toString("base64url");
}

/** Returns undefined if the text has another format. Throws if the key is encrypted, damaged or not for RSA. */
export function readOpenSshKey(text: string): KeyObject | undefined {
  const body = ARMOUR.exec(text)?.[1];
  if (body === undefined) return undefined;
  const outer = readerOf(Buffer.from(body, "base64"));
  // The cipher, the key derivation and its options, and, after the number of keys, the public and the private key.
  const [cipher, , , , own] = [outer(MAGIC.length), outer(), outer(), outer(4), outer()];
  if (cipher.toString() !== "none") throw new Error("the key is encrypted");
  const inner = readerOf(own);
  // Two check numbers come before the key's type.
  if (inner(8).toString() !== "ssh-rsa") throw new Error("the key is not for RSA");
  const next = (): bigint => BigInt(`0x${inner().toString("hex")}`);
  const [n, e, d, qi, p, q] = [next(), next(), next(), next(), next(), next()];
  const numbers = Object.entries({ n, e, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi });
  const key = Object.fromEntries(numbers.map(([name, number]) => [name, base64urlOf(number)]));
  return createPrivateKey({ format: "jwk", key: { kty: "RSA", ...key } });
}
