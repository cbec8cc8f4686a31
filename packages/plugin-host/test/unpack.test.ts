import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { unpack } from "../src/install/unpack.js";
import { archive, type Entry, temporaryFolder, write } from "./support.js";

async function unpacked(bytes: Buffer, skippedLevels = 0, limits = { bytes: 2 ** 20, entries: 10 }) {
  const folder = temporaryFolder();
  const root = join(folder, "root");
  const error = await unpack(write(join(folder, "a.tgz"), bytes), root, skippedLevels, limits).catch(String);
  expect(readdirSync(folder).sort()).toEqual(["a.tgz", "root"]);
  return { root, error };
}

const link = (name: string, linkname: string): Entry => ({ name, type: "symlink", linkname });

test("files, folders, hard links and chains of links are unpacked, with plain modes", async () => {
  const { root, error } = await unpacked(
    await archive(
      { name: "./package/", type: "directory" },
      { name: "package/closed/", type: "directory", mode: 0o500 },
      { name: "package/closed/run", content: "script", mode: 0o4700 },
      { name: "package/lib.so.1.2", content: "library", mode: 0o400, type: "contiguous-file" },
      link("package/lib.so.1", "lib.so.1.2"),
      link("package/deep/lib.so", "../lib.so.1"),
      link("package/dangling", "absent/file"),
      { name: "package/copy", type: "link", linkname: "package/closed/run" },
    ),
    1,
  );
  expect(error).toBeUndefined();
  expect(["deep/lib.so", "copy"].map((name) => readFileSync(join(root, name), "utf8"))).toEqual(["library", "script"]);
  const ownerAndSpecialBits = (name: string) => statSync(join(root, name)).mode & 0o7700;
  expect(["closed", "closed/run", "lib.so.1.2"].map(ownerAndSpecialBits)).toEqual([0o700, 0o700, 0o600]);
});

test.each<[string, string, Entry[]]>([
  ["a name with ..", "leads out", [{ name: "../escaped" }]],
  ["an absolute name", "leads out", [{ name: "/escaped" }]],
  ["a hard link to the outside", "leads out", [{ name: "a", type: "link", linkname: "../a.tgz" }]],
  ["a link to the outside", "leads out", [link("a", "..")]],
  ["an absolute link", "leads out", [link("a", "/absent")]],
  ["a dangling link with ..", "leads out", [link("a", "../absent")]],
  ["a link that escapes through another", "leads out", [link("a", "."), link("b", "a/..")]],
  ["a file behind a link", "EEXIST", [link("a", ".."), { name: "a/escaped" }]],
  ["a link behind a link", "EEXIST", [link("a", ".."), link("a/made/b", "c")]],
  ["a named pipe", "is not a file, a folder or a link", [{ name: "a", type: "fifo" }]],
  ["too many bytes", "more than 1 MiB", [{ name: "a", content: "x".repeat(2 ** 20 + 1) }]],
  ["too many entries", "more than 10 entries", Array.from({ length: 11 }, (_, index) => ({ name: `f${index}` }))],
])("an archive with %s is refused", async (_, cause, entries) => {
  expect((await unpacked(await archive(...entries))).error).toContain(cause);
});

test("nothing is written after a refused entry", async () => {
  const { root } = await unpacked(await archive({ name: "/refused" }, { name: "later" }));
  expect(["refused", "later"].filter((name) => existsSync(join(root, name)))).toEqual([]);
});

test("an archive that is cut short is refused", async () => {
  expect((await unpacked((await archive({ name: "a" })).subarray(0, -20))).error).toContain("unexpected end");
});
