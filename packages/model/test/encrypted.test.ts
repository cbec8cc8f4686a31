import { createHash, randomBytes } from "node:crypto";
import { decryptObject, encryptObject, headerOf } from "../src/index.js";

const dataKey = randomBytes(32);
const binding = { stack: "p/dev", kind: "history", place: "1" };
const header = { ...binding, key: { provider: { type: "passphrase" }, wrapped: "w" } };
const data = encryptObject(Buffer.from("the content"), dataKey, header);

const open = (bytes: Buffer, expected = binding, key = dataKey) =>
  decryptObject(bytes, "the object", expected, async () => key).then(String, ({ code }) => code);

/** As someone without the key can: the checksum fits, and the tag does not. */
function withHeader(change: (line: string) => string): Buffer {
  const end = data.indexOf("\n");
  const line = change(data.toString("utf8", 0, end));
  const checksum = createHash("sha256").update(line).digest("hex");
  return Buffer.concat([Buffer.from(`${line}\n${checksum}\n`), data.subarray(end + 66)]);
}

test("an object opens under its key, and its header needs none", async () => {
  expect([await open(data), data.includes("content"), headerOf(data)]).toMatchObject(["the content", false, header]);
  expect(await open(data, binding, randomBytes(32))).toBe("STATE_ALTERED");
  expect(encryptObject(Buffer.from("the content"), dataKey, header)).not.toEqual(data);
});

test("every flipped bit is an alteration, and so is anything that is appended", async () => {
  const codes = new Set([await open(Buffer.concat([data, Buffer.from("\n")]))]);
  for (let bit = 0; bit < data.length * 8; bit++) {
    const flipped = Buffer.from(data);
    flipped[bit >> 3]! ^= 1 << (bit & 7);
    codes.add(await open(flipped));
  }
  expect([...codes]).toEqual(["STATE_ALTERED"]);
});

test("every shorter length is cut off", async () => {
  const codes = await Promise.all(Array.from(data, (_, length) => open(data.subarray(0, length))));
  expect([...new Set(codes)]).toEqual(["STATE_CUT_OFF"]);
});

test.each(["stack", "kind", "place"] as const)("it cannot pass for one of another %s", async (field) => {
  const other = { ...binding, [field]: "other" };
  const relabelled = withHeader((line) => line.replace(`"${field}":"${binding[field]}"`, `"${field}":"other"`));
  expect([await open(data, other), headerOf(relabelled)![field], await open(relabelled, other)]).toEqual([
    "STATE_ALTERED",
    "other",
    "STATE_ALTERED",
  ]);
});

test("plaintext, a newer format and a header without its fields each have their error", async () => {
  expect(await open(Buffer.from('{"version":3,"checkpoint":{}}'))).toBe("STATE_NOT_ENCRYPTED");
  expect(await open(withHeader((line) => line.replace(":1,", ":2,")))).toBe("STATE_TOO_NEW");
  expect(await open(withHeader(() => '{"purlinEncrypted":1}'))).toBe("STATE_ALTERED");
});
