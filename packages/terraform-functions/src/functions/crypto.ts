import { constants, createHash, createPrivateKey, type KeyObject, privateDecrypt, randomUUID } from "node:crypto";
import { fail } from "../values.js";
import { type Context, define, type Definition, impure, textOf } from "./define.js";
import { fromBase64 } from "./encodings.js";
import { readBytes } from "./files.js";
import { bcrypt } from "./libraries.js";
import { readOpenSshKey } from "./openssh.js";

const DIGESTS = ["md5", "sha1", "sha256", "sha512", "base64sha256", "base64sha512"];
const NAMESPACES = new Map(
  Object.entries({ dns: 0, url: 1, oid: 2, x500: 4 }).map(([name, n]) => [name, `6ba7b81${n}9dad11d180b400c04fd430c8`]),
);

function digest(name: string, content: string | Buffer): string {
  const algorithm = name.replace("base64", "");
  return createHash(algorithm)
    .update(content)
    .digest(algorithm === name ? "hex" : "base64");
}

function nameBasedUuid(namespace: string, name: string): string {
  const digits = NAMESPACES.get(namespace) ?? namespace.replace(/^urn:uuid:|[{}-]/g, "");
  if (!/^[\da-f]{32}$/i.test(digits)) fail("the namespace has to be dns, url, oid, x500 or a UUID");
  const bytes = createHash("sha1").update(Buffer.from(digits, "hex")).update(name).digest();
  bytes.writeUInt8((bytes.readUInt8(6) & 0x0f) | 0x50, 6);
  bytes.writeUInt8((bytes.readUInt8(8) & 0x3f) | 0x80, 8);
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function privateKeyOf(pem: string): KeyObject {
  try {
    return readOpenSshKey(pem) ?? createPrivateKey(pem);
  } catch {
    return fail("the key has to be in PEM, as PKCS #1, PKCS #8 or OpenSSH's format, and not encrypted");
  }
}

/** Implements `rsadecrypt`. Node no longer decrypts with PKCS #1 v1.5 padding, so the padding is removed here. */
function decrypt(ciphertext: string, pem: string): string {
  const key = privateKeyOf(pem);
  const bytes = fromBase64(ciphertext);
  let padded: Buffer;
  try {
    padded = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, bytes);
  } catch {
    padded = Buffer.alloc(2);
  }
  const end = padded.indexOf(0, 2);
  if (padded.readUInt16BE(0) !== 2 || end < 10) fail("the text was not encrypted for this key");
  return textOf(padded.subarray(end + 1));
}

function hashPassword(text: string, ...costs: number[]): string {
  const [cost = 10, extra] = costs;
  if (extra !== undefined || cost > 31) fail("there is one cost, of at most 31");
  if (Buffer.byteLength(text) > 72) fail("the text is longer than 72 bytes");
  const salt = bcrypt().genSaltSync(cost < 4 ? 10 : cost);
  return bcrypt().hashSync(text, salt.replace("$2b", "$2a"));
}

export const CRYPTO: readonly Definition[] = [
  ...DIGESTS.map((name) => define(`${name}(text: string): string`, (text: string) => digest(name, text))),
  ...DIGESTS.map((name) =>
    impure(
      define(`file${name}(path: string): string`, function (this: Context, path: string) {
        return digest(name, readBytes(this, path));
      }),
    ),
  ),
  impure(define("bcrypt(text: string, ...costs: int): string", hashPassword)),
  define("rsadecrypt(ciphertext: string, key: string): string", decrypt),
  impure(define("uuid(): string", () => randomUUID())),
  define("uuidv5(namespace: string, name: string): string", nameBasedUuid),
];
