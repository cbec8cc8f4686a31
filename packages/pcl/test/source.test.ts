import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { decodeSource, directorySource, filesSource, printPackageBlock, requiredPackages } from "../src/index.js";

test("a folder's program is its .pp files that are not hidden", async () => {
  const root = mkdtempSync(join(tmpdir(), "purlin-pcl-"));
  try {
    for (const name of ["main.pp", ".#main.pp", "notes.txt"]) writeFileSync(join(root, name), "a = 1");
    mkdirSync(join(root, "folder.pp"));
    const source = directorySource(root);
    expect([...(await source(""))]).toEqual([["main.pp", "a = 1"]]);
    expect([(await source("missing")).size, (await source("notes.txt")).size]).toEqual([0, 0]);
  } finally {
    rmSync(root, { recursive: true });
  }
});

test.each([
  ["UTF-8", Buffer.from("é")],
  ["UTF-8 with a byte order mark", Buffer.from("\ufeffé")],
  ["UTF-16LE", Buffer.from("\ufeffé", "utf16le")],
  ["UTF-16BE", Buffer.from("\ufeffé", "utf16le").swap16()],
])("%s is decoded", (_, bytes) => {
  expect(decodeSource(bytes, "main.pp")).toBe("é");
});

test("another encoding is refused", () => {
  expect(() => decodeSource(Buffer.from("é", "latin1"), "main.pp")).toThrow("main.pp is not valid UTF-8");
});

const pinned = (name: string, version: string) =>
  `resource "${name}" "a:m:R" {\noptions { version = "${version}" }\n}\n`;
const parameterized = {
  name: "bridge",
  version: "1.0.0",
  downloadUrl: "https://plugins.example.com",
  parameterization: { name: "a", version: "2.0.0", value: "aGk=" },
};

test.each([
  ['resource "x" "pulumi:providers:a" {}\ny = [invoke("b:m:f")]', [{ name: "a" }, { name: "b" }]],
  ['resource "x" "pulumi:pulumi:StackReference" {}', []],
  [pinned("x", "1.0.0") + pinned("y", "1.0.0"), [{ name: "a", version: "1.0.0" }]],
  [pinned("x", "1.0.0") + pinned("y", "2.0.0"), [{ name: "a" }]],
  [pinned("x", "1.0.0") + printPackageBlock(parameterized), [parameterized]],
])("the packages of %j", async (text, packages) => {
  expect(await requiredPackages(filesSource({ "main.pp": text }))).toEqual(packages);
});
