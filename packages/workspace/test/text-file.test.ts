import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readText, writeAtomically } from "../src/index.js";
import { folderWith } from "./folder.js";

const fileWith = (content: string | Buffer) => join(folderWith({ file: content }), "file");
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.each([
  ["UTF-8", Buffer.from("é\n😀\n")],
  ["UTF-8 with a byte-order mark", Buffer.from("\uFEFFé\r\n😀\r\n")],
  ["UTF-16LE", utf16("\uFEFFé\r\n😀\r\n")],
  ["UTF-16BE", utf16("\uFEFFé\r😀\r").swap16()],
])("%s is read with plain line ends, and written back as it was", async (_, bytes) => {
  const file = (await readText(fileWith(bytes)))!;
  expect(file.text).toBe("é\n😀\n");
  expect(file.encode(file.text).toString("hex")).toBe(bytes.toString("hex"));
});

test.each([
  ["Latin-1", Buffer.from("é", "latin1")],
  ["UTF-16 with no byte-order mark", utf16("name: p")],
  ["UTF-16 that is cut off", utf16("\uFEFFab").subarray(0, 5)],
])("%s is refused", async (_, bytes) => {
  await expect(readText(fileWith(bytes))).rejects.toMatchObject({ code: "FILE_UNREADABLE", hint: "Save it as UTF-8." });
});

test("a missing file is no error, but a folder or a file past the limit is", async () => {
  const path = fileWith("x".repeat(2 ** 20 + 1));
  expect([await readText(`${path}.absent`), await readText(join(path, "below"))]).toEqual([undefined, undefined]);
  await expect(readText(path, 2 ** 20)).rejects.toThrow("larger than 1 MiB");
  await expect(readText(folderWith())).rejects.toMatchObject({ code: "FILE_UNREADABLE" });
});

test("a write keeps a link and the permissions, makes folders, and leaves nothing else", async () => {
  const folder = folderWith({ real: "old" });
  const at = (name: string) => join(folder, name);
  chmodSync(at("real"), 0o640);
  symlinkSync("real", at("link"));
  await writeAtomically(at("link"), "new", 0o600);
  await writeAtomically(at("below/private"), "token", 0o600);
  await expect(writeAtomically(at("below"), "x")).rejects.toMatchObject({ code: "FILE_UNWRITABLE" });
  expect([readFileSync(at("real"), "utf8"), lstatSync(at("link")).isSymbolicLink()]).toEqual(["new", true]);
  expect(["real", "below/private"].map((name) => statSync(at(name)).mode & 0o777)).toEqual([0o640, 0o600]);
  expect(readdirSync(folder).sort()).toEqual(["below", "link", "real"]);
});
