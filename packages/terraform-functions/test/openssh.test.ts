import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { contextIn, FUNCTIONS, invoke } from "../src/index.js";

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
const encrypted = publicEncrypt({ key: publicKey, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("héllo"));

function field(content: Buffer | string) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(content));
  return Buffer.concat([length, Buffer.from(content)]);
}

function keyFile({ cipher = "none", type = "ssh-rsa", size = Infinity } = {}) {
  const { n, e, d, qi, p, q } = privateKey.export({ format: "jwk" });
  const numbers = [n, e, d, qi, p, q].map((it) => field(Buffer.concat([Buffer.of(0), Buffer.from(it!, "base64url")])));
  const own = Buffer.concat([Buffer.alloc(8), field(type), ...numbers, field("a comment")]);
  const head = [Buffer.from("openssh-key-v1\0"), field(cipher), field("none"), field(""), Buffer.of(0, 0, 0, 1)];
  const body = Buffer.concat([...head, field("the public key"), field(own)]).subarray(0, size);
  const label = "OPENSSH PRIVATE KEY-----";
  return `-----BEGIN ${label}\r\n${body.toString("base64").replace(/.{70}/g, "$&\r\n")}\r\n-----END ${label}\r\n`;
}

const decrypt = (key: string) =>
  invoke(FUNCTIONS.get("rsadecrypt")!, [encrypted.toString("base64"), key], contextIn("."));

test("rsadecrypt takes a key in OpenSSH's format", () => {
  expect(decrypt(keyFile())).toBe("héllo");
});

test.each([{ cipher: "aes256-ctr" }, { type: "ssh-ed25519" }, { size: 200 }])("and refuses one with %j", (change) => {
  expect(() => decrypt(keyFile(change))).toThrow("OpenSSH's format, and not encrypted");
});
