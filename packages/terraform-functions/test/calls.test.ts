import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { gzip } from "../src/gzip/gzip.js";
import { FUNCTIONS } from "../src/index.js";
import { FIXTURES, run } from "./support.js";

const TABLE = readFileSync(join(FIXTURES, "calls.txt"), "utf8");
// The converter decides `issensitive`, so only its tests use that row.
const ROWS = [...TABLE.matchAll(/^(\S.*)\n {2}(.*)$/gm)]
  .map(([, call, json]) => [call, json])
  .filter(([call]) => !call.includes("issensitive"));

test.each(ROWS)("%s", (call, json) => {
  expect(run(`jsonencode(${call})`, { path: new Map([["module", "."]]) })).toBe(json);
});

test("the table has a call of each function but the one that needs a key", () => {
  const isCalled = (name: string) => ROWS.some(([call]) => new RegExp(`\\b${name}\\(`).test(call));
  expect([...FUNCTIONS.keys()].filter((name) => !isCalled(name))).toEqual(["rsadecrypt"]);
});

test("rsadecrypt reads PKCS #1 v1.5, and refuses what was encrypted in another way", () => {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const key = privateKey.export({ type: "pkcs1", format: "pem" }) as string;
  const decrypt = (padding: number, text: Buffer) =>
    run("rsadecrypt(text, key)", { key, text: publicEncrypt({ key: publicKey, padding }, text).toString("base64") });
  expect(decrypt(constants.RSA_PKCS1_PADDING, Buffer.from("héllo"))).toBe("héllo");
  expect(() => decrypt(constants.RSA_NO_PADDING, Buffer.alloc(128, 1))).toThrow("was not encrypted for this key");
});

test("zlib reads back whatever gzip writes", () => {
  const chunks = fc.array(fc.tuple(fc.uint8Array({ maxLength: 300, size: "max" }), fc.nat(40)), { maxLength: 5 });
  const property = fc.property(chunks, (parts) => {
    const bytes = Buffer.concat(parts.flatMap(([part, times]) => Array(times).fill(part)));
    expect(gunzipSync(gzip(bytes)).equals(bytes)).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test.each([
  ["upper()", "upper takes 1 argument"],
  ["join()", "join takes at least 1 argument"],
  ["upper(null)", 'the argument "text" of upper: it must not be null'],
  ["upper([secret])", 'the argument "text" of upper: a string is needed'],
  ["upper(secret...)", 'a list is needed before "..."'],
  ["uper(secret)", 'there is no function "uper"'],
  ["abs(secret)", 'the argument "number" of abs: a number is needed'],
  ["substr(secret, 0.5, 1)", 'the argument "offset" of substr: a whole number is needed'],
  ["base64decode(secret)", "base64decode: this is not base64"],
  ["base64gunzip(base64encode(secret))", "base64gunzip: this is not gzip, or holds more than 256 MB"],
  ["cidrhost(secret, 1)", "cidrhost: a prefix like 10.0.0.0/16 is needed"],
  ["file(secret)", "file: the path cannot be read (ENOENT)"],
  ["format(secret, 1)", "format: there are too many arguments"],
  ['format("%9999999s", secret)', "format: a width or a precision is too large"],
  ["jsondecode(secret)", "jsondecode: this is not valid JSON: expected a value"],
  ["lookup({}, secret)", "lookup: the map has no such key"],
  ["parseint(secret, 10)", "parseint: this is not a number in that base"],
  ['regex("(${secret}", "")', "regex: the pattern is not valid"],
  [
    "rsadecrypt(secret, secret)",
    "rsadecrypt: the key has to be in PEM, as PKCS #1, PKCS #8 or OpenSSH's format, and not encrypted",
  ],
  ["setproduct(range(1001), range(1000))", "setproduct: a product has at most 1000000 elements"],
  ['templatestring("${secret}\\n$${", {})', "templatestring: the template is not valid, at line 2"],
  ["timeadd(secret, secret)", "timeadd: a time like 2030-01-31T12:00:00Z is needed"],
  ["try(abs(secret))", "none of the expressions has a value"],
  ['yamldecode("a: [${secret}")', "yamldecode: this is not valid YAML, at line 1"],
])("%s fails with a message that has no value in it", (call, message) => {
  expect(() => run(call, { secret: "hunter2" })).toThrow(new Error(message));
});

test("a template that renders itself is stopped", () => {
  const text = "${templatestring(text, { text = text })}";
  expect(() => run(text.slice(2, -1), { text })).toThrow("templates are nested more than 32 levels deep");
});
